package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Eraser removes content and leaves history.
//
// It stops a generation and its actions, and appends a tombstone. From then on the
// erasure is decided, and the rest follows from the ledger: tombstones in the
// registers, the deletions, and last a Swept record. Each step can be repeated, so
// whoever finds a tombstone that is not swept does them all again.
type Eraser struct {
	e        *Engine
	index    Erasures
	shredder Shredder
	// working keeps to one batch at a time.
	working turn
}

const (
	// eraseBatch is how many generations share one pass over the files.
	eraseBatch   = 512
	eraseWorkers = 16
)

// NewEraser finishes any erasure that a crash has cut short. Until the engine closes,
// it erases what is older than keep, unless that is 0.
func (e *Engine) NewEraser(index Erasures, shredder Shredder, keep time.Duration) *Eraser {
	x := &Eraser{e: e, index: index, shredder: shredder, working: newTurn()}
	if e.cfg.Cluster == nil {
		x.complain(x.finish(e.intake))
	}
	e.loops.Go(func() { x.tend(keep) })
	return x
}

// Generation erases one generation, and returns its view once the content is gone.
func (x *Eraser) Generation(ctx context.Context, key domain.Key, by generation.By) (generation.View, error) {
	if err := x.erase(ctx, []ledger.Header{{Workspace: key.Workspace, Generation: key.ID}}, by); err != nil {
		return generation.View{}, err
	}
	return x.e.view(ctx, key, Answer{})
}

// Principal erases all that a principal has in a workspace, and returns the ids of
// the generations that were not erased before.
func (x *Eraser) Principal(ctx context.Context, workspace, principal string, by generation.By) (ids []string, err error) {
	if x.e.leading.Load() { // an acknowledged open event may still lie in the inbox
		err = x.e.catchUp(ctx)
	}
	for _, r := range x.e.all() {
		r.mu.Lock()
		theirs := r.key.Workspace == workspace && r.fields != nil && r.fields.Principal == principal
		r.mu.Unlock()
		if theirs {
			_ = r.stored(ctx, r.opened) // if it was dropped, there is nothing of it
		}
	}
	if err = cmp.Or(err, x.e.cfg.Results.Sync(ctx)); err != nil {
		return nil, err
	}
	chains, err := x.index.OfPrincipal(workspace, principal)
	if err != nil {
		return nil, err
	}
	for _, chain := range chains {
		if chain.Generation != "" {
			ids = append(ids, chain.Generation)
		}
	}
	return ids, x.erase(ctx, chains, by)
}

// erase passes over a generation that cannot be stopped, and says so at the end.
func (x *Eraser) erase(ctx context.Context, chains []ledger.Header, by generation.By) (refusal error) {
	for batch := range slices.Chunk(chains, eraseBatch) {
		errs := make([]error, len(batch))
		_ = inParallel(batch, func(i int, chain ledger.Header) error {
			if chain.Generation != "" {
				errs[i] = x.stop(ctx, chain.Key(), by)
			}
			return nil
		})
		var stopped []ledger.Header
		for i, err := range errs {
			if refusal = cmp.Or(refusal, err); err == nil {
				stopped = append(stopped, batch[i])
			}
		}
		if err := x.inTurn(ctx, func() error { return x.sweep(stopped, by) }); err != nil {
			return err
		}
	}
	// An earlier request may have been cut short, after which its principal is unknown.
	return cmp.Or(x.finish(ctx), x.index.Scrub(), refusal)
}

// inTurn waits for as long as the work takes, unless the ledger cannot be written. A
// batch is many writes, and may well take longer than a caller waits for one.
func (x *Eraser) inTurn(ctx context.Context, work func() error) error {
	var err error
	done := make(chan struct{})
	x.e.spawn(func() {
		defer close(done)
		x.working.take()
		defer x.working.give()
		err = work()
	})
	for {
		late := confirmed(ctx, done)
		if late == nil {
			return err
		} else if ctx.Err() != nil || x.e.troubled.Load() > 0 || x.e.intake.Err() != nil {
			return late
		}
	}
}

// finish sweeps until no tombstone is left over.
func (x *Eraser) finish(ctx context.Context) error {
	var before []ledger.Header
	for done := false; !done; {
		err := x.inTurn(ctx, func() error {
			chains, err := x.index.Unswept(eraseBatch)
			if done = len(chains) == 0; done || err != nil {
				return err
			} else if slices.Equal(chains, before) {
				return domain.Errorf(domain.CodeUnavailable, "the ledger has lost the tombstone of %s; run `draftgate audit verify`", chains[0].Chain())
			}
			before = chains
			return x.sweep(chains, generation.By{})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// stop returns once a generation is decided, none of its actions will be sent, and
// its runner has shown its last frame.
func (x *Eraser) stop(ctx context.Context, key domain.Key, by generation.By) error {
	e := x.e
	if _, err := e.ask(ctx, Question{Key: key, Cancel: &by}); err != nil {
		return err
	}
	s, err := e.Peek(key)
	if err != nil {
		return err
	}
	actions, err := e.ActionsOf(ctx, s)
	actions = slices.DeleteFunc(actions, func(a action.Action) bool { return a.Owner() != key.ID })
	for _, a := range actions {
		// Stopping this one would keep someone's money.
		if undo := a.Compensation.State; undo == action.Ready || undo == action.Dispatched {
			return domain.Errorf(domain.CodeConflict, "action %s of generation %s is being compensated; erase it once that has ended", a.ID, key.ID)
		}
	}
	for _, a := range actions {
		if _, err := e.Act(ctx, a.Ref(), action.Halt{Digest: a.Digest, By: by}); err != nil {
			return err
		}
	}
	if err = cmp.Or(err, e.cfg.Results.Reach(ctx, s.Tip.Seq)); err != nil {
		return err
	}
	return e.until(func() bool { return e.runners[key] == nil })
}

// until waits for something that is about to happen. It calls holds under mu.
func (e *Engine) until(holds func() bool) error {
	for deadline := time.Now().Add(writeWait); ; {
		e.mu.Lock()
		ok := holds()
		e.mu.Unlock()
		if ok {
			return nil
		} else if time.Now().After(deadline) || !e.sleep(time.Now().Add(2*time.Millisecond), nil) {
			return domain.Errorf(domain.CodeUnavailable, "the erasure has not finished yet; it is safe to ask again")
		}
	}
}

// unlessErased returns a generation and its draft, or what is left of them. Its claims
// are erased with it, so the projection is asked only if one has lost its call's id.
func (e *Engine) unlessErased(s generation.State, d draft.Draft, actions []action.Action) (generation.State, draft.Draft) {
	if s.Erased == nil && slices.ContainsFunc(actions, func(a action.Action) bool { return a.CallID == "" }) {
		if now, err := e.cfg.Results.State(s.Key); err == nil && now.Erased != nil {
			return now, draft.Draft{}
		}
	}
	return s, d
}

func inParallel[T any](all []T, each func(i int, one T) error) error {
	var group errgroup.Group
	group.SetLimit(eraseWorkers)
	for i, one := range all {
		group.Go(func() error { return each(i, one) })
	}
	return group.Wait()
}

// debris is what one sweep has to remove.
type debris struct {
	mu      sync.Mutex
	records []uint64
	newest  uint64
}

// add takes a mended chain.
func (d *debris) add(chain []ledger.Entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range chain {
		if d.newest = max(d.newest, e.Seq); e.Bare() {
			d.records = append(d.records, e.Seq)
		}
	}
}
