// Package erasure removes content and leaves history.
//
// It stops a generation and its actions, and appends a tombstone. From then on the
// erasure is decided, and the rest follows from the ledger: tombstones in the
// registers, the deletions, and last a Swept record. Each step can be repeated, so
// whoever finds a tombstone that is not swept does them all again. The erasure of a
// principal takes many tombstones, so a Slated record decides it beforehand.
package erasure

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Eraser erases on request, and by age.
type Eraser struct {
	engine   *engine.Engine
	log      *slog.Logger
	index    Index
	shredder Shredder
	// working keeps to one batch at a time.
	working work.Turn
	// attended has the registers of the slates that requests are at work on.
	attended sync.Map
}

const (
	// batchSize is how many generations share one pass over the files.
	batchSize = 512
	workers   = 16
)

var errUnfinished = domain.Errorf(domain.CodeUnavailable, "the erasure has not finished yet; it is safe to ask again")

// Start finishes any erasure that a crash has cut short. Until the engine closes, it
// erases what is older than keep, unless that is 0.
func Start(eng *engine.Engine, index Index, shredder Shredder, keep time.Duration, log *slog.Logger) *Eraser {
	x := &Eraser{engine: eng, index: index, shredder: shredder, log: log, working: work.NewTurn()}
	if eng.Leads() {
		x.resume()
	}
	eng.Crew.Loop(func() { x.tend(keep) })
	return x
}

// resume finishes what other requests, nodes and starts have left.
func (x *Eraser) resume() {
	x.complain(x.finish(x.engine.Crew.Intake))
	x.complain(x.carryOut(x.engine.Crew.Intake, x.abandoned))
}

// Generation erases one generation, and returns its view once the content is gone.
func (x *Eraser) Generation(ctx context.Context, key domain.Key, by generation.By) (generation.View, error) {
	if err := x.erase(ctx, []ledger.Header{{Workspace: key.Workspace, Generation: key.ID}}, by); err != nil {
		return generation.View{}, err
	}
	return x.engine.View(ctx, key, 0)
}

// Principal erases all that a principal has in a workspace, and returns the ids of
// the generations that were not erased before.
func (x *Eraser) Principal(ctx context.Context, workspace, principal string, by generation.By) (ids []string, err error) {
	if err = cmp.Or(x.engine.AwaitOpens(ctx, workspace, principal), x.index.Sync(ctx)); err != nil {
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
	return ids, x.eraseAll(ctx, workspace, chains, by)
}

// erase passes over a generation that cannot be stopped, and says so at the end.
func (x *Eraser) erase(ctx context.Context, chains []ledger.Header, by generation.By) (refusal error) {
	for batch := range slices.Chunk(chains, batchSize) {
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

// inTurn waits for as long as the job takes, unless the ledger cannot be written. A
// batch is many writes, and may well take longer than a caller waits for one.
func (x *Eraser) inTurn(ctx context.Context, job func() error) error {
	var err error
	done := make(chan struct{})
	x.engine.Crew.Spawn(func() {
		defer close(done)
		x.working.Take()
		defer x.working.Give()
		err = job()
	})
	for {
		late := work.Confirmed(ctx, done)
		if late == nil {
			return err
		} else if ctx.Err() != nil || x.engine.Journal.Troubled() || x.engine.Crew.Intake.Err() != nil {
			return late
		}
	}
}

// finish sweeps until no tombstone is left over.
func (x *Eraser) finish(ctx context.Context) error {
	var before []ledger.Header
	for done := false; !done; {
		err := x.inTurn(ctx, func() error {
			chains, err := x.index.Unswept(batchSize)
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
	if err := x.engine.Stop(ctx, key, by); err != nil {
		return err
	}
	s, err := x.engine.Peek(key)
	if err != nil {
		return err
	}
	actions, err := x.engine.Actions.Of(ctx, s)
	actions = slices.DeleteFunc(actions, func(a action.Action) bool { return a.Owner() != key.ID })
	for _, a := range actions {
		// Stopping this one would keep someone's money.
		if undo := a.Compensation.State; undo == action.Ready || undo == action.Dispatched {
			return domain.Errorf(domain.CodeConflict, "action %s of generation %s is being compensated; erase it once that has ended", a.ID, key.ID)
		}
	}
	for _, a := range actions {
		if _, err := x.engine.Actions.Act(ctx, a.Ref(), action.Halt{Digest: a.Digest, By: by}); err != nil {
			return err
		}
	}
	if err = cmp.Or(err, x.index.Reach(ctx, s.Tip.Seq)); err != nil {
		return err
	}
	return x.until(func() bool { return !x.engine.Runs(key) })
}

// until waits for something that is about to happen.
func (x *Eraser) until(holds func() bool) error {
	for deadline := time.Now().Add(work.WriteWait); !holds(); {
		if time.Now().After(deadline) || !x.engine.Crew.Pause(2*time.Millisecond) {
			return errUnfinished
		}
	}
	return nil
}

func inParallel[T any](all []T, each func(i int, one T) error) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for i, one := range all {
		group.Go(func() error { return each(i, one) })
	}
	return group.Wait()
}
