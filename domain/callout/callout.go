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

func (q Question) holds(piece string) bool {
	return strings.Contains(q.Text, piece) || strings.Contains(q.Reasoning, piece)
}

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

	asked   Question
	masking []Reply
}

// Confirm takes the text after Masks has been over it, and blocks if a piece that a
// checker named still stands there. It can: the checker reads JSON as written and
// messages joined, while the guard reads each string apart.
func (v *Verdict) Confirm(masked Question) {
	for _, r := range v.masking {
		if v.Fault == nil && slices.ContainsFunc(r.Matches, masked.holds) {
			v.whole(r.Rule, guard.Block)
		}
	}
}

// whole records a match of the whole text.
func (v *Verdict) whole(rule policy.Guardrail, action guard.Action) {
	q := v.asked
	match := guard.Match{Rule: rule.Name, Type: rule.Type, Action: action, End: len(q.Text), Text: q.Text}
	v.Matches = append(v.Matches, generation.NewMatch(match, q.Stage, generation.InText))
	if action == guard.Block {
		v.Fault = Blocked(q.Open.Policy, rule.Name)
	}
}

// Weigh combines the replies to q. A block wins over a checker that is down.
func Weigh(q Question, replies []Reply) (v Verdict) {
	v.asked = q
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
			v.masking = append(v.masking, r)
		case r.Rule.Action == guard.Flag:
			check.Outcome = generation.Matched
			v.whole(r.Rule, guard.Flag)
		default:
			check.Outcome = generation.Matched
			v.whole(r.Rule, guard.Block)
		}
		v.Checks = append(v.Checks, check)
	}
	if v.Fault == nil {
		var err error
		if v.Masks, err = guard.Compile(masks, false); err != nil {
			v.whole(v.masking[0].Rule, guard.Block)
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
		return strings.TrimSpace(piece) != "" && q.holds(piece)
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
