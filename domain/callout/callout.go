// Package callout weighs the verdicts of the guardrails that call out. It says what
// a checker is asked, and what follows from all the answers together.
package callout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

// Question is what a checker sees. The local rules have masked it already.
type Question struct {
	Key   domain.Key
	Open  event.Open
	Stage guard.Stage
	// Text is the answer with any refusal, or all the text of a request.
	Text string
	// Reasoning is set only if someone would see it.
	Reasoning string
	ToolCalls []generation.ToolCall
}

// For leaves out the calls that a rule makes an exception for.
func (q Question) For(rule policy.Guardrail) Question {
	q.ToolCalls = slices.DeleteFunc(slices.Clone(q.ToolCalls), func(call generation.ToolCall) bool {
		return slices.Contains(rule.ExceptTools, call.Name)
	})
	return q
}

// Empty reports whether there is nothing to check.
func (q Question) Empty() bool { return q.Text == "" && q.Reasoning == "" && len(q.ToolCalls) == 0 }

// Answer is a checker's verdict.
type Answer struct {
	Flagged bool
	// Matches are the pieces of the text to mask, as they stand in it.
	Matches []string
	// Score is set by a grounding rule.
	Score *float64
}

// Reply is how the call for one rule went.
type Reply struct {
	Rule policy.Guardrail
	Answer
	// Err says why there is no verdict. It quotes no content.
	Err  error
	Took time.Duration
}

// Verdict is what follows from all replies.
type Verdict struct {
	Checks  []generation.Check
	Matches []generation.Match
	// Fault is set if the text may not pass.
	Fault *domain.Fault
	// Masks applies what the checkers want masked. It is set unless Fault is.
	Masks *guard.Guard
}

// Weigh combines the replies to q. A block wins over a checker that is down.
func Weigh(q Question, replies []Reply) (v Verdict) {
	var masks []guard.Rule
	for _, r := range replies {
		check := generation.Check{Rule: r.Rule.Name, Stage: q.Stage, Outcome: generation.Passed, Score: r.Score, Millis: r.Took.Milliseconds()}
		mask, maskable := r.mask(q)
		switch {
		case r.Err != nil && r.Rule.FailOpen:
			check.Outcome, check.Detail = generation.FailedOpen, r.Err.Error()
		case r.Err != nil:
			check.Outcome, check.Detail = generation.Unavailable, r.Err.Error()
			if v.Fault == nil {
				v.Fault = &domain.Fault{Reason: domain.GuardrailUnavailable, Detail: fmt.Sprintf("rule %q of policy %q gave no verdict: %v", r.Rule.Name, q.Open.Policy, r.Err)}
			}
		case !r.Flagged:
		case maskable:
			check.Outcome, masks = generation.Matched, append(masks, mask)
		default:
			check.Outcome = generation.Matched
			match := guard.Match{Rule: r.Rule.Name, Type: r.Rule.Type, Action: guard.Flag, End: len(q.Text), Text: q.Text}
			if r.Rule.Action != guard.Flag {
				match.Action, v.Fault = guard.Block, Blocked(q.Open.Policy, r.Rule.Name)
			}
			v.Matches = append(v.Matches, generation.NewMatch(match, q.Stage, generation.InText))
		}
		v.Checks = append(v.Checks, check)
	}
	if v.Fault == nil {
		var err error
		if v.Masks, err = guard.Compile(masks, false); err != nil {
			v.Fault = Blocked(q.Open.Policy, masks[0].Name)
		}
	}
	return v
}

// maxMasks bounds the pieces that one checker may name.
const maxMasks = 1000

// mask turns a checker's matches into a local rule, so that masking is done in
// one place. A mask that cannot be placed must block, since what the checker
// meant would otherwise pass.
func (r Reply) mask(q Question) (guard.Rule, bool) {
	placed := func(piece string) bool {
		return strings.TrimSpace(piece) != "" && (strings.Contains(q.Text, piece) || strings.Contains(q.Reasoning, piece))
	}
	ok := r.Rule.Action == guard.Mask && len(r.Matches) > 0 && len(r.Matches) <= maxMasks &&
		!slices.ContainsFunc(r.Matches, func(piece string) bool { return !placed(piece) })
	return guard.Rule{
		Name: r.Rule.Name, Type: guard.TypeKeyword, Keywords: r.Matches,
		Action: guard.Mask, MaskWith: r.Rule.MaskWith, ExceptTools: r.Rule.ExceptTools,
	}, ok
}

// Blocked is the fault of a text that a rule has blocked.
func Blocked(policyName, rule string) *domain.Fault {
	return &domain.Fault{Reason: domain.GuardrailBlocked, Detail: fmt.Sprintf("blocked by rule %q of policy %q", rule, policyName)}
}

// Credit marks the matches of Verdict.Masks as those of the external rules that
// asked for them.
func Credit(matches []generation.Match) []generation.Match {
	for i := range matches {
		matches[i].Type = policy.TypeExternal
	}
	return matches
}
