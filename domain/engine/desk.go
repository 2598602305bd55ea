package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/ledger"
)

// desk is one register in memory. It stays while anyone uses it, and until Results
// has its last record.
type desk struct {
	e   *Engine
	key deskKey
	// users is guarded by the engine's mu.
	users int
	// writing keeps to one ledger write at a time.
	writing turn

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
func (e *Engine) desk(ref action.Ref) (*desk, error) {
	key := deskOf(ref)
	if key.register == "" {
		return nil, action.NotFound(ref.ID)
	}
	e.mu.Lock()
	d := e.desks[key]
	if d == nil {
		d = &desk{e: e, key: key, writing: newTurn(), changes: map[string]chan struct{}{}, driven: map[string]bool{}}
		e.desks[key] = d
	}
	d.users++
	e.mu.Unlock()

	err := e.sync(e.life)
	d.mu.Lock()
	if d.register == nil && err == nil {
		if d.register, err = e.cfg.Results.Register(key.workspace, key.register); err == nil {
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
	d.e.mu.Lock()
	defer d.e.mu.Unlock()
	if d.users--; d.users == 0 {
		delete(d.e.desks, d.key)
	}
}

// spawn runs f in the background, as a user of the desk.
func (d *desk) spawn(f func()) {
	d.e.mu.Lock()
	d.users++
	d.e.mu.Unlock()
	d.e.spawn(func() {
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
	d.writing.take()
	defer d.writing.give()
	err := d.e.persist(d.reload, func() error {
		d.mu.Lock()
		rec, err := d.register.Decide(id, cmd, time.Now())
		after := d.register.Tip.Seq
		d.mu.Unlock()
		if rec == nil {
			return final(err)
		}
		if rec.Seq, err = d.e.append(rec, rec.Header, after); err != nil {
			return err
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		if rec.Seq > d.register.Tip.Seq { // or it has been heard of already
			d.register.Apply(*rec)
		}
		d.stir(rec.Touches())
		if d.e.cfg.Observer != nil && rec.State != "" {
			d.e.cfg.Observer.Acted(d.register.Actions[rec.Action])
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
	entries, err := d.e.cfg.Ledger.Load(d.e.life, chain)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.register.Tip
	if err = d.register.Fold(entries); d.register.Tip != before {
		d.stir(slices.Sorted(maps.Keys(d.register.Actions)))
	}
	return final(err)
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
			d.e.poke(domain.Key{Workspace: a.Workspace, ID: claim.Generation})
		}
		if !a.State.Settled() && !d.driven[id] {
			d.driven[id] = true
			d.e.unsettled.Add(1)
			d.spawn(func() {
				defer d.e.unsettled.Add(-1)
				d.drive(id)
			})
		}
	}
	seq := d.register.Tip.Seq
	d.spawn(func() { _ = d.e.cfg.Results.Await(d.e.intake, seq) }) // fails only at shutdown
}

// peekAction reads an action without opening its desk.
func (e *Engine) peekAction(ref action.Ref) (action.Action, error) {
	e.mu.Lock()
	d := e.desks[deskOf(ref)]
	e.mu.Unlock()
	if d != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.register != nil {
			if a, ok := d.register.Actions[ref.ID]; ok {
				return a, nil
			}
			return action.Action{}, action.NotFound(ref.ID)
		}
	}
	return e.cfg.Results.Action(ref)
}

// Act carries out a command on an action, and returns the action once that is stored.
func (e *Engine) Act(ctx context.Context, ref action.Ref, cmd action.Command) (action.Action, error) {
	d, err := e.desk(ref)
	if err != nil {
		return action.Action{}, err
	}
	defer d.leave()
	return detached(ctx, d.spawn, func() (action.Action, error) {
		before := d.tip()
		a, err := d.do(ref.ID, cmd)
		// An answer that wrote nothing has not been held against the ledger.
		if d.tip() == before && d.reload() == nil && d.tip() != before {
			return d.do(ref.ID, cmd)
		}
		return a, err
	})
}

// Action returns an action. With a wait, it holds for up to that long until the
// action is settled or unknown.
func (e *Engine) Action(ctx context.Context, ref action.Ref, wait time.Duration) (action.Action, error) {
	if err := e.sync(ctx); err != nil {
		return action.Action{}, err
	}
	a, err := e.peekAction(ref)
	if err != nil || wait <= 0 || a.AtRest() {
		return a, err
	}
	d, err := e.desk(ref)
	if err != nil {
		return a, err
	}
	defer d.leave()
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		a, changed := d.watch(ref.ID)
		if a.AtRest() || await(ctx, changed) != nil {
			return a, nil
		}
	}
}
