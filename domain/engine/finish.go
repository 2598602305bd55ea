package engine

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/assembly"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

// outcome is an output that has passed so far, or else an ending.
type outcome struct {
	output generation.Result
	ending *generation.Ending
}

// finish takes the end event. Checkers and validation can be slow, so they run in
// the background, and a cancel that comes meanwhile wins.
func (r *runner) finish(end *event.End, at time.Time) {
	r.seal()
	r.progress.Provider = generation.Provider{ProviderID: end.ProviderID, FinishReason: end.FinishReason, Usage: end.Usage}
	var o outcome
	o.output, o.ending = r.output.End(end)
	// An answer that the provider cut short is still read, so it is still checked.
	rules := r.policy.Callouts(guard.Output)
	r.consulting = len(rules) > 0 && end.Signalled() && (o.ending == nil || o.ending.Reason == end.Reason || o.ending.Reason == domain.Refused)
	switch {
	case o.ending == nil:
		r.step(generation.Assembled, at)
	case !r.consulting:
		r.end(o.ending)
		return
	}
	ctx, abort := context.WithCancel(r.e.life)
	r.abort = abort
	consulting := r.consulting
	r.e.spawn(func() {
		defer abort()
		if consulting {
			o = r.consult(ctx, rules, *end, o)
		}
		if o.ending == nil && ctx.Err() == nil {
			o.ending = generation.Fail(validate(r.contract, &o.output))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		switch {
		case ctx.Err() != nil:
		case o.ending != nil:
			r.end(o.ending)
		default:
			r.commit(o.output)
		}
	})
}

// consult applies the verdicts of the rules that call out. It takes mu.
func (r *runner) consult(ctx context.Context, rules []policy.Guardrail, end event.End, o outcome) outcome {
	r.mu.Lock()
	q := callout.Question{
		Key: r.key, Open: *r.fields, Stage: guard.Output, ToolCalls: o.output.ToolCalls,
		Text: r.output.Draft().Text(event.Text, event.Refusal), Reasoning: r.output.Reasoning(),
	}
	r.mu.Unlock()
	verdict := r.e.consult(ctx, rules, q)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.consulting = false; ctx.Err() != nil {
		return o
	}
	r.progress.Checks = append(r.progress.Checks, verdict.Checks...)
	r.progress.Matches = generation.AddMatches(r.progress.Matches, verdict.Matches...)
	switch {
	case verdict.Fault != nil && (o.ending == nil || verdict.Fault.Reason == domain.GuardrailBlocked):
		o.ending = generation.Fail(verdict.Fault)
	case verdict.Fault == nil && r.held:
		var masked *assembly.Assembly
		masked, o.output, o.ending = r.output.Again(verdict.Masks, end)
		r.output, r.held = masked, false
	}
	return o
}

func validate(contract *policy.Contract, output *generation.Result) (fault *domain.Fault) {
	calls := make([]policy.Call, len(output.ToolCalls))
	for i, call := range output.ToolCalls {
		calls[i] = policy.Call{Name: call.Name, Arguments: call.Arguments}
	}
	output.JSON, fault = contract.Validate(output.Text, calls)
	return fault
}
