package engine

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/assembly"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

// outcome is what an assembly has come to: an output that has passed so far, or
// else an ending.
type outcome struct {
	assembly *assembly.Assembly
	output   generation.Result
	orders   []generation.Order
	ending   *generation.Ending
}

func (o *outcome) question(key domain.Key, fields event.Open) callout.Question {
	return callout.Question{
		Key: key, Open: fields, Stage: guard.Output, ToolCalls: o.output.ToolCalls,
		Text: o.assembly.Draft().Text(event.Text, event.Refusal), Reasoning: o.assembly.Reasoning(),
	}
}

// weigh applies the checkers' verdict, and reports whether it frees a held draft.
func (o *outcome) weigh(verdict *callout.Verdict, p *policy.Policy, end event.End) (freed bool) {
	if verdict.Fault == nil && p.HoldsDraft() {
		var masked outcome
		masked.assembly, masked.output, masked.ending = o.assembly.Again(verdict.Masks, end)
		if verdict.Confirm(masked.question(domain.Key{}, event.Open{})); verdict.Fault == nil {
			*o = masked
			return true
		}
	}
	if verdict.Fault != nil && (o.ending == nil || verdict.Fault.Reason == domain.GuardrailBlocked) {
		o.ending = generation.Fail(verdict.Fault)
	}
	return false
}

func (o *outcome) validate(key domain.Key, contract *policy.Contract) {
	if o.ending != nil {
		return
	}
	calls := make([]policy.Call, len(o.output.ToolCalls))
	for i, call := range o.output.ToolCalls {
		calls[i] = policy.Call{Name: call.Name, Arguments: call.Arguments}
	}
	var fault *domain.Fault
	if o.output.JSON, fault = contract.Validate(o.output.Text, calls); fault == nil {
		o.orders, fault = action.Prepare(key, contract, o.output.ToolCalls)
	}
	o.ending = generation.Fail(fault)
}

// finish takes the end event. Checkers and validation can be slow, so they run in
// the background, and a cancel that comes meanwhile wins.
func (r *runner) finish(end *event.End, at time.Time) {
	r.seal()
	r.progress.Provider = generation.Provider{ProviderID: end.ProviderID, FinishReason: end.FinishReason, Usage: end.Usage}
	o := outcome{assembly: r.output}
	o.output, o.ending = r.output.End(end)
	// An answer that the provider cut short is still read, so it is still checked.
	rules := r.policy.Callouts(guard.Output)
	r.consulting = len(rules) > 0 && end.Signalled() && (o.ending == nil || o.ending.Reason == end.Reason || o.ending.Reason == domain.Refused)
	var question *callout.Question
	switch {
	case r.consulting:
		question = new(o.question(r.key, *r.fields))
	case o.ending != nil:
		r.end(o.ending)
		return
	}
	if o.ending == nil {
		r.step(generation.Assembled, at)
	}
	ctx, abort := context.WithCancel(r.e.Crew.Life)
	r.abort = abort
	// The inbox outlasts a shutdown, so the next start can ask the checkers again.
	patience := r.e.Crew.Intake
	if r.live {
		patience = r.e.Crew.Life
	}
	r.e.Crew.Spawn(func() {
		defer abort()
		if question != nil {
			stop := context.AfterFunc(patience, abort)
			verdict := r.e.consult(ctx, rules, *question)
			stop()
			r.weigh(ctx, &o, verdict, *end)
		}
		o.validate(r.key, r.contract)
		r.mu.Lock()
		defer r.mu.Unlock()
		switch {
		case ctx.Err() != nil:
		case o.ending != nil:
			r.end(o.ending)
		default:
			r.e.interrupted.Question(r.key.Workspace, r.fields.Operation, o.orders)
			r.commit(o)
		}
	})
}

// weigh takes mu.
func (r *runner) weigh(ctx context.Context, o *outcome, verdict callout.Verdict, end event.End) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.consulting = false; ctx.Err() != nil {
		return
	}
	if o.weigh(&verdict, r.policy, end) {
		r.output, r.held = o.assembly, false
	}
	r.progress.Checks = append(r.progress.Checks, verdict.Checks...)
	r.progress.Matches = generation.AddMatches(r.progress.Matches, verdict.Matches...)
}
