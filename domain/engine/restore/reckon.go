package restore

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine/dispatch"
	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Results is what a reckoning reads of the ledger's projection.
type Results interface {
	dispatch.Results
	State(key domain.Key) (generation.State, error)
	Undecided() ([]generation.State, error)
	Unsettled() (actions []action.Ref, outbox []domain.Key, err error)
	Sync(ctx context.Context) error
}

// Drafts has what the backup kept of each draft.
type Drafts interface {
	Recall(ctx context.Context, s generation.State) (draft.Draft, error)
}

type reckoner struct {
	ctx     context.Context
	journal *journal.Journal
	results Results
	drafts  Drafts
}

// Reckoning counts what Reckon has changed.
type Reckoning struct {
	// Unknown counts actions, and Interrupted generations.
	Unknown, Interrupted int
}

// Reckon makes a ledger that has just been copied from a backup safe to serve. The lost
// server may have finished whatever is unfinished there, so none of it may go on:
// actions become unknown, and open generations end. No engine may run meanwhile.
func Reckon(ctx context.Context, l journal.Ledger, results Results, drafts Drafts, takenAt time.Time) (done Reckoning, err error) {
	r := reckoner{ctx, journal.New(ctx, l, slog.Default()), results, drafts}
	open, err := results.Undecided()
	if err != nil {
		return done, err
	}
	if err := cmp.Or(r.markRestore(takenAt, open), r.enterOutbox()); err != nil {
		return done, err
	}
	refs, _, err := results.Unsettled()
	if err != nil {
		return done, err
	}
	var orders []order
	for _, ref := range refs {
		a, err := results.Action(ref)
		if err != nil {
			return done, err
		}
		orders = append(orders, order{ref, action.Doubt{Timeout: r.timeoutOf(a)}})
	}
	if err := r.carryOut(orders); err != nil {
		return done, err
	}
	for _, s := range open {
		if err := r.cutShort(s); err != nil {
			return done, err
		}
	}
	return Reckoning{len(refs), len(open)}, results.Sync(ctx)
}

func (r reckoner) markRestore(takenAt time.Time, open []generation.State) error {
	content := ledger.Restoration{TakenAt: takenAt}
	for _, s := range open {
		if s.Open.Operation != "" {
			content.Interrupted = append(content.Interrupted, action.OperationName(s.Key.Workspace, s.Open.Operation))
		}
	}
	earlier, err := loadRestores(r.ctx, r.journal)
	if err != nil {
		return err
	}
	var after uint64
	if len(earlier) > 0 {
		after = earlier[len(earlier)-1].Seq
	}
	return journal.Put(r.ctx, r.journal, earlier.Next(time.Now()), content, after)
}

// enterOutbox makes actions of the orders that only a committed record holds.
func (r reckoner) enterOutbox() error {
	_, outbox, err := r.results.Unsettled()
	if err != nil {
		return err
	}
	var orders []order
	seen := map[domain.Key]bool{}
	for _, key := range outbox {
		if seen[key] {
			continue
		}
		seen[key] = true
		s, err := r.results.State(key)
		if err != nil {
			return err
		}
		for _, o := range s.Orders {
			orders = append(orders, order{action.Ref{Workspace: key.Workspace, ID: o.ID}, action.Enter{Generation: s, Order: o}})
		}
	}
	return r.carryOut(orders)
}

type order struct {
	ref action.Ref
	cmd action.Command
}

// carryOut stores what the commands decide, and returns once that is projected.
func (r reckoner) carryOut(orders []order) (err error) {
	registers := map[domain.Key]*action.Register{}
	for _, o := range orders {
		key := domain.Key{Workspace: o.ref.Workspace, ID: action.RegisterOf(o.ref.ID)}
		if registers[key] == nil {
			if registers[key], err = r.results.Register(key.Workspace, key.ID); err != nil {
				return err
			}
		}
		g := registers[key]
		rec, err := g.Decide(o.ref.ID, o.cmd, time.Now())
		if rec != nil {
			rec.Seq, err = r.journal.Store(rec, rec.Header, g.Tip.Seq)
			g.Apply(*rec)
		}
		if err != nil {
			return err
		}
	}
	return r.results.Sync(r.ctx)
}

// timeoutOf is that of the action's tool, or a long one if its policy cannot be read.
func (r reckoner) timeoutOf(a action.Action) time.Duration {
	if p, _ := r.journal.Policy(r.ctx, a.PolicyVersion); p != nil && p.Run(a.Tool) != nil {
		return time.Duration(p.Run(a.Tool).Timeout)
	}
	return 10 * time.Minute
}

// cutShort ends an open generation, which keeps its draft and its charge.
func (r reckoner) cutShort(s generation.State) error {
	d, err := r.drafts.Recall(r.ctx, s)
	if err != nil {
		return err
	}
	rec, err := generation.Decide(s, generation.End{
		At: time.Now(), Progress: generation.Progress{Draft: d.Mark(), Tokens: s.Charge.Tokens},
		Ending: *generation.Endf(generation.Incomplete, domain.Interrupted, "a backup was restored in which it was open; the lost server may have committed it and run its actions"),
	})
	if rec != nil {
		_, err = r.journal.Store(rec, rec.Header, s.Tip.Seq)
	}
	return err
}
