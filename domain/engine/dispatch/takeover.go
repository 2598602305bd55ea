package dispatch

import (
	"strings"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Resume gives an unsettled action a driver. A call that a dead node had under way is
// unknown at once.
func (x *Dispatcher) Resume(ref action.Ref, alive func(node string) bool) (action.Action, error) {
	d, err := x.desk(ref)
	if err != nil {
		return action.Action{}, err
	}
	defer d.leave()
	a, _ := d.watch(ref.ID)
	if node, _, _ := strings.Cut(a.Attempt.Token, "/"); a.State == action.Dispatched && !alive(node) {
		return a, d.abandon(a)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stir([]string{ref.ID})
	return a, nil
}

// Hear takes a register's record that any node may have written.
func (x *Dispatcher) Hear(h ledger.Header, entry ledger.Entry) {
	x.mu.Lock()
	d := x.desks[deskKey{h.Workspace, h.Register}]
	x.mu.Unlock()
	if d != nil {
		d.hear(entry)
	}
}

// hear brings the register up to a record.
func (d *desk) hear(entry ledger.Entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.register == nil {
		d.early = append(d.early, entry)
	} else if entry.Seq > d.register.Tip.Seq {
		if rec, err := action.Decode(entry); err == nil {
			d.register.Apply(rec)
			d.stir(rec.Touches())
		}
	}
}
