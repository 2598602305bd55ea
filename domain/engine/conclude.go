package engine

import (
	"context"
	"errors"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/assembly"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/policy"
)

// Cancel stops a generation unless it is decided first, and returns the view,
// which shows who won.
func (e *Engine) Cancel(ctx context.Context, key domain.Key, reason domain.Reason) (generation.View, error) {
	if r := e.current(ctx, key); r != nil {
		r.mu.Lock()
		r.cancel(reason)
		r.mu.Unlock()
		if err := e.stored(ctx, r.decided); err != nil {
			return generation.View{}, err
		}
	}
	return e.view(ctx, key)
}

func (r *runner) cancel(reason domain.Reason) {
	detail := "it was cancelled on request"
	if reason == domain.ClientGone {
		detail = "its client went away"
	}
	r.end(generation.Endf(generation.Cancelled, reason, "%s", detail))
}

// seal stops the input.
func (r *runner) seal() {
	if !r.sealed {
		r.sealed = true
		close(r.stopped)
	}
}

// finish takes the end event. Validation can be slow, so it runs in the
// background, and a cancel that comes meanwhile wins.
func (r *runner) finish(end *event.End, at time.Time) {
	r.seal()
	r.progress.Provider = generation.Provider{ProviderID: end.ProviderID, FinishReason: end.FinishReason, Usage: end.Usage}
	output, ending := r.output.End(end)
	if ending != nil {
		r.end(ending)
		return
	}
	r.step(generation.Assembled, at)
	r.e.spawn(func() {
		fault := validate(r.contract, &output)
		r.mu.Lock()
		defer r.mu.Unlock()
		if fault != nil {
			r.end(generation.Fail(fault))
		} else {
			r.commit(output)
		}
	})
}

func validate(contract *policy.Contract, output *generation.Result) (fault *domain.Fault) {
	calls := make([]policy.Call, len(output.ToolCalls))
	for i, call := range output.ToolCalls {
		calls[i] = policy.Call{Name: call.Name, Arguments: call.Arguments}
	}
	output.JSON, fault = contract.Validate(output.Text, calls)
	return fault
}

func (r *runner) commit(output generation.Result) {
	if r.concluded {
		return
	}
	r.recalled = draft.Draft{}
	r.conclude(func(p generation.Progress) error {
		err := r.record(generation.Commit{At: time.Now(), Progress: p, Output: output})
		if errors.Is(err, ErrTooLarge) {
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
	r.conclude(func(p generation.Progress) error {
		return r.record(generation.End{At: time.Now(), Progress: p, Ending: *ending})
	})
}

// conclude freezes the draft, and in the background stores the decision, tells
// everyone, and lets go of the runner.
func (r *runner) conclude(decide func(generation.Progress) error) {
	r.seal()
	r.concluded, r.window = true, assembly.Window{}
	e, key, final, progress := r.e, r.key, r.draft(), r.progress
	e.spawnWrite(func() error {
		if err := await(e.life, r.opened); err != nil {
			return err
		}
		progress.Draft = final.Mark()
		return decide(progress)
	}, func(err error) {
		if err != nil {
			e.cfg.Log.Error("a decision was not stored; it is made again after a restart", "generation", key.ID, "error", err)
			return
		}
		s, _ := r.snapshot()
		e.open.Add(-1)
		close(r.decided)
		e.cfg.Log.Debug("decided", "workspace", key.Workspace, "generation", key.ID, "state", s.Phase(), "reason", s.Last().Reason)
		r.stage.End(e.life, final, s.Status(final))
		if e.cfg.Results.Await(e.intake, s.Tip.Seq) == nil {
			e.mu.Lock()
			delete(e.runners, key)
			e.mu.Unlock()
		}
	})
}
