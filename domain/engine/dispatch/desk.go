package dispatch

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/ledger"
)

// desk is one register in memory. It stays while anyone uses it, and until Results
// has its last record.
type desk struct {
	x   *Dispatcher
	key deskKey
	// users is guarded by the dispatcher's mu.
	users int
	// writing keeps to one ledger write at a time.
	writing work.Turn

	mu       sync.Mutex
	register *action.Register
	// early has the records that were heard of while the register was being read.
	early []ledger.Entry
	// changes has a channel for each action that someone waits on.
	changes map[string]chan struct{}
	driven  map[string]bool
}

type deskKey struct {
	workspace, register string
}

func deskOf(ref action.Ref) deskKey { return deskKey{ref.Workspace, action.RegisterOf(ref.ID)} }

// desk returns the desk of an action's register. The caller must leave it.
func (x *Dispatcher) desk(ref action.Ref) (*desk, error) {
	key := deskOf(ref)
	if key.register == "" {
		return nil, action.NotFound(ref.ID)
	}
	x.mu.Lock()
	d := x.desks[key]
	if d == nil {
		d = &desk{x: x, key: key, writing: work.NewTurn(), changes: map[string]chan struct{}{}, driven: map[string]bool{}}
		x.desks[key] = d
	}
	d.users++
	x.mu.Unlock()

	err := x.Sync(x.Life)
	d.mu.Lock()
	if d.register == nil && err == nil {
		if d.register, err = x.Results.Register(key.workspace, key.register); err == nil {
			err, d.early = d.register.Fold(d.early), nil
		}
	}
	d.mu.Unlock()
	if err != nil {
		d.leave()
		return nil, err
	}
	return d, nil
}

func (d *desk) leave() {
	d.x.mu.Lock()
	defer d.x.mu.Unlock()
	if d.users--; d.users == 0 {
		delete(d.x.desks, d.key)
	}
}

// spawn runs f in the background, as a user of the desk.
func (d *desk) spawn(f func()) {
	d.x.mu.Lock()
	d.users++
	d.x.mu.Unlock()
	d.x.Spawn(func() {
		defer d.leave()
		f()
	})
}

// watch returns an action, and a channel that is closed when it changes.
func (d *desk) watch(id string) (action.Action, <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.changes[id] == nil {
		d.changes[id] = make(chan struct{})
	}
	return d.register.Actions[id], d.changes[id]
}

// do decides a command, stores the outcome, and returns the action after it.
func (d *desk) do(id string, cmd action.Command) (action.Action, error) {
	d.writing.Take()
	defer d.writing.Give()
	err := d.x.Journal.Persist(d.reload, func() error {
		d.mu.Lock()
		rec, err := d.register.Decide(id, cmd, time.Now())
		after := d.register.Tip.Seq
		d.mu.Unlock()
		if rec == nil {
			return journal.Final(err)
		}
		if rec.Seq, err = d.x.Journal.Store(rec, rec.Header, after); err != nil {
			return err
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		if rec.Seq > d.register.Tip.Seq { // or it has been heard of already
			d.register.Apply(*rec)
		}
		d.stir(rec.Touches())
		if d.x.Observer != nil && rec.State != "" {
			d.x.Observer.Acted(d.register.Actions[rec.Action])
		}
		return nil
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.register.Actions[id], err
}

func (d *desk) tip() uint64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.register.Tip.Seq
}

func (d *desk) reload() error {
	d.mu.Lock()
	chain := d.register.Header(time.Time{})
	d.mu.Unlock()
	entries, err := d.x.Journal.Load(d.x.Life, chain)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.register.Tip
	if err = d.register.Fold(entries); d.register.Tip != before {
		d.stir(slices.Sorted(maps.Keys(d.register.Actions)))
	}
	return journal.Final(err)
}

// stir tells everyone whom a change of these actions concerns. It needs mu.
func (d *desk) stir(ids []string) {
	for _, id := range ids {
		if changed := d.changes[id]; changed != nil {
			close(changed)
			delete(d.changes, id)
		}
		a := d.register.Actions[id]
		for _, claim := range a.Claims {
			d.x.Changed(domain.Key{Workspace: a.Workspace, ID: claim.Generation})
		}
		if !a.State.Settled() && !d.driven[id] {
			d.driven[id] = true
			d.x.unsettled.Add(1)
			d.spawn(func() {
				defer d.x.unsettled.Add(-1)
				d.drive(id)
			})
		}
	}
	seq := d.register.Tip.Seq
	d.spawn(func() { _ = d.x.Results.Await(d.x.Intake, seq) }) // fails only at shutdown
}
