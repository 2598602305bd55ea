package engine

import (
	"context"
	"errors"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/assembly"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// Cancel stops a generation unless it is decided first, and returns the view,
// which shows who won. After a commit it closes the actions that are not yet sent.
func (e *Engine) Cancel(ctx context.Context, key domain.Key, by generation.By) (generation.View, error) {
	if err := e.Stop(ctx, key, by); err != nil {
		return generation.View{}, err
	}
	s, err := e.Peek(key)
	if err == nil {
		err = e.Actions.Withdraw(ctx, s, "cancelled", by)
	}
	if err != nil {
		return generation.View{}, err
	}
	return e.view(ctx, key, Answer{})
}

// Stop is Cancel without a word to the actions.
func (e *Engine) Stop(ctx context.Context, key domain.Key, by generation.By) error {
	_, err := e.ask(ctx, Question{Key: key, Cancel: &by})
	return err
}

func (r *runner) cancel(reason domain.Reason, by generation.By) {
	detail := "it was cancelled on request"
	if reason == domain.ClientGone {
		detail = "its client went away"
	}
	ending := generation.Endf(generation.Cancelled, reason, "%s", detail)
	ending.By = by
	r.end(ending)
}

// seal stops the input.
func (r *runner) seal() {
	if !r.sealed {
		r.sealed = true
		close(r.stopped)
	}
}

// freeze stops the input, the checkers and the draft.
func (r *runner) freeze() {
	if r.seal(); !r.concluded {
		r.concluded, r.window = true, assembly.Window{}
		close(r.concluding)
	}
	if r.abort != nil {
		r.abort()
	}
}

func (r *runner) commit(o outcome) {
	if r.concluded {
		return
	}
	r.recalled = draft.Draft{}
	r.conclude(func(p generation.Progress) error {
		err := r.record(generation.Commit{At: time.Now(), Progress: p, Output: o.output, Orders: o.orders})
		if errors.Is(err, journal.ErrTooLarge) {
			ending := generation.Endf(generation.Failed, domain.LimitExceeded, "the result is too large for one ledger record")
			err = r.record(generation.End{At: time.Now(), Progress: p, Ending: *ending})
		}
		return err
	})
}

// end concludes without a result, unless the generation has concluded already.
func (r *runner) end(ending *generation.Ending) {
	if r.concluded {
		return
	}
	if r.fields == nil {
		r.begin(event.Open{}, terms{}, r.began)
	}
	blocked := ending.Reason == domain.GuardrailBlocked && ending.Phase == generation.Failed
	if r.held {
		// No checker has passed this text, so nobody ever sees it.
		if r.output, r.held = r.output.Blank(), false; blocked {
			r.output.Truncate()
		}
	}
	r.free = blocked || r.call != nil && r.call.Screening.Fault != nil
	r.conclude(func(p generation.Progress) error {
		return r.record(generation.End{At: time.Now(), Progress: p, Ending: *ending})
	})
}

// tally completes the progress with the guard's matches and the cost.
func (r *runner) tally() generation.Progress {
	p := r.progress
	if r.output != nil {
		p.Matches = generation.AddMatches(p.Matches, r.output.Matches()...)
	}
	if r.call != nil && r.call.Cost != nil && !r.free {
		p.Tokens = r.call.Cost(p.Provider, r.output.Size())
	} else if r.call == nil {
		p.Tokens = r.state.Charge.Tokens // what a node reserved before it died
	}
	return p
}

// conclude freezes the draft, and in the background stores the decision, tells
// everyone, and lets go of the runner.
func (r *runner) conclude(decide func(generation.Progress) error) {
	r.freeze()
	e, final, progress := r.e, r.draft(), r.tally()
	e.spawnWrite(func() error {
		if err := r.await(e.Crew.Life, r.opened); err != nil {
			return err
		}
		if r.policy != nil && r.policy.Spec.LogRawMatches {
			if err := r.record(generation.Note{At: time.Now(), Matches: progress.Matches}); err != nil {
				return err
			}
		}
		progress.Draft = final.Mark()
		return decide(progress)
	}, func(err error) {
		if err != nil {
			r.drop(err, 0)
			return
		}
		s, _ := r.snapshot()
		if s.Draft != progress.Draft { // another node has decided otherwise
			r.drop(errMoved, s.Tip.Seq)
			return
		}
		r.retire(nil)
		if e.cfg.Observer != nil {
			e.cfg.Observer.Decided(s)
		}
		if len(s.Orders) > 0 {
			stage := r.stage
			e.Crew.Spawn(func() { e.attend(s, stage, final) })
		} else {
			r.stage.End(e.Crew.Life, final, s.Status(final))
		}
		r.forget(s.Tip.Seq)
	})
}
