package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
)

// Restores says where backups were restored.
func (e *Engine) Restores() ledger.Restores { return e.restores }

func loadRestores(ctx context.Context, l Ledger) (ledger.Restores, error) {
	return l.Load(ctx, ledger.Restores{}.Next(time.Time{}))
}

// recallRestores reads them once: none can be added while a node runs.
func (e *Engine) recallRestores(ctx context.Context) (err error) {
	e.interrupted = action.Interrupted{}
	e.restores, err = loadRestores(ctx, e.cfg.Ledger)
	for _, entry := range e.restores {
		var r struct {
			ledger.Header
			ledger.Restoration
		}
		err = cmp.Or(err, entry.Decode(&r, &r.Header))
		for _, operation := range r.Interrupted {
			e.interrupted[operation] = true
		}
	}
	return err
}

// Reckoning counts what Reckon has changed.
type Reckoning struct {
	// Unknown counts actions, and Interrupted generations.
	Unknown, Interrupted int
}

// Reckon makes a ledger that has just been copied from a backup safe to serve. The lost
// server may have finished whatever is unfinished there, so none of it may go on:
// actions become unknown, and open generations end. No Engine may run meanwhile.
func Reckon(ctx context.Context, l Ledger, results Results, drafts Drafts, takenAt time.Time) (done Reckoning, err error) {
	// An engine that is never started drives no action.
	e := &Engine{life: ctx, versions: map[string]*policy.Policy{}, cfg: Config{Ledger: l, Results: results, Drafts: drafts, Policies: policy.Set{}}}
	open, err := results.Undecided()
	if err != nil {
		return done, err
	}
	if err := cmp.Or(e.markRestore(takenAt, open), e.enterOutbox()); err != nil {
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
		orders = append(orders, order{ref, action.Doubt{Timeout: e.timeoutOf(a)}})
	}
	if err := e.carryOut(orders); err != nil {
		return done, err
	}
	for _, s := range open {
		if err := e.cutShort(s); err != nil {
			return done, err
		}
	}
	return Reckoning{len(refs), len(open)}, results.Sync(ctx)
}

func (e *Engine) markRestore(takenAt time.Time, open []generation.State) error {
	content := ledger.Restoration{TakenAt: takenAt}
	for _, s := range open {
		if s.Open.Operation != "" {
			content.Interrupted = append(content.Interrupted, action.OperationName(s.Key.Workspace, s.Open.Operation))
		}
	}
	earlier, err := loadRestores(e.life, e.cfg.Ledger)
	if err != nil {
		return err
	}
	var after uint64
	if len(earlier) > 0 {
		after = earlier[len(earlier)-1].Seq
	}
	head := earlier.Next(time.Now())
	data, _, err := ledger.Seal(head, content, newSalt())
	if err == nil {
		_, err = e.cfg.Ledger.Append(e.life, head, data, after)
	}
	return err
}

// enterOutbox makes actions of the orders that only a committed record holds.
func (e *Engine) enterOutbox() error {
	_, outbox, err := e.cfg.Results.Unsettled()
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
		s, err := e.cfg.Results.State(key)
		if err != nil {
			return err
		}
		for _, o := range s.Orders {
			orders = append(orders, order{action.Ref{Workspace: key.Workspace, ID: o.ID}, action.Enter{Generation: s, Order: o}})
		}
	}
	return e.carryOut(orders)
}

type order struct {
	ref action.Ref
	cmd action.Command
}

// carryOut stores what the commands decide, and returns once that is projected.
func (e *Engine) carryOut(orders []order) (err error) {
	registers := map[deskKey]*action.Register{}
	for _, o := range orders {
		key := deskOf(o.ref)
		if registers[key] == nil {
			if registers[key], err = e.cfg.Results.Register(key.workspace, key.register); err != nil {
				return err
			}
		}
		g := registers[key]
		rec, err := g.Decide(o.ref.ID, o.cmd, time.Now())
		if rec != nil {
			rec.Seq, err = e.append(rec, rec.Header, g.Tip.Seq)
			g.Apply(*rec)
		}
		if err != nil {
			return err
		}
	}
	return e.cfg.Results.Sync(e.life)
}

// timeoutOf is that of the action's tool, or a long one if its policy cannot be read.
func (e *Engine) timeoutOf(a action.Action) time.Duration {
	if p, _ := e.policyAt(e.life, generation.State{PolicyVersion: a.PolicyVersion}); p != nil && p.Run(a.Tool) != nil {
		return time.Duration(p.Run(a.Tool).Timeout)
	}
	return 10 * time.Minute
}

// cutShort ends an open generation, which keeps its draft and its charge.
func (e *Engine) cutShort(s generation.State) error {
	d, err := e.cfg.Drafts.Recall(e.life, s)
	if err != nil {
		return err
	}
	rec, err := generation.Decide(s, generation.End{
		At: time.Now(), Progress: generation.Progress{Draft: d.Mark(), Tokens: s.Charge.Tokens},
		Ending: *generation.Endf(generation.Incomplete, domain.Interrupted, "a backup was restored in which it was open; the lost server may have committed it and run its actions"),
	})
	if rec != nil {
		_, err = e.append(rec, rec.Header, s.Tip.Seq)
	}
	return err
}
