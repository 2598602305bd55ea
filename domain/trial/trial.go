// Package trial proves a policy's local guardrails before they ship. [Test] runs
// one text through them as a stream would, and [Evaluate] scores them on a labelled
// corpus. Neither calls out, and neither leaves a record.
package trial

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

// MaxSteps bounds the deltas into which a sample is cut.
const MaxSteps = 10000

// Sample is a text to try.
type Sample struct {
	// Stage is input or output, the default.
	Stage guard.Stage `json:"stage,omitzero"`
	Text  string      `json:"text"`
	// Tool says that the text is this tool's arguments.
	Tool string `json:"tool,omitzero"`
	// Chunk asks for steps, with deltas of this many bytes. A delta is longer where
	// it would end inside a character.
	Chunk int `json:"chunk,omitzero"`
}

// Result is what the local rules make of a sample.
type Result struct {
	Policy string      `json:"policy"`
	Stage  guard.Stage `json:"stage"`
	// Blocked says that a generation would fail, with Reason and Detail.
	Blocked bool          `json:"blocked"`
	Reason  domain.Reason `json:"reason,omitzero"`
	Detail  string        `json:"detail,omitzero"`
	// Text is what is released: masked, and cut off before a block.
	Text    string  `json:"text"`
	Matches []Match `json:"matches"`
	// Omitted counts the matches that took effect past guard.MaxMatches.
	Omitted int `json:"omitted,omitzero"`
	// Skipped names the rules that call out. HoldsDraft says that viewers would see
	// nothing until their verdict.
	Skipped    []string `json:"skipped"`
	HoldsDraft bool     `json:"holds_draft,omitzero"`
	Steps      []Step   `json:"steps,omitempty"`
}

// Match is a place where a rule applied. Start and End count bytes of the sample.
type Match struct {
	Rule   string       `json:"rule"`
	Type   string       `json:"type"`
	Entity string       `json:"entity"`
	Action guard.Action `json:"action"`
	Start  int          `json:"start"`
	End    int          `json:"end"`
}

// Step is one delta, or the end of the text, and what it led to.
type Step struct {
	Delta    string `json:"delta"`
	End      bool   `json:"end,omitzero"`
	Released string `json:"released"`
	// Held counts the latest bytes, which have come and are not released.
	Held int `json:"held"`
}

// Test runs a sample through a policy. Its errors are a *domain.Error.
func Test(p *policy.Policy, s Sample, limits domain.Limits) (Result, error) {
	stage, err := checkStage(s.Stage)
	if err = cmp.Or(err, s.check(limits)); err != nil {
		return Result{}, err
	}
	output := stage == guard.Output
	r := Result{Policy: p.Name, Stage: stage, Skipped: skipped(p, stage), HoldsDraft: output && p.HoldsDraft()}
	stream := p.Guard.Stream(guard.Options{
		Stage: stage, HoldBack: limits.HoldBack, Tool: s.Tool, JSON: s.Tool != "" || output && len(p.Spec.Schema) > 0,
	})
	var released strings.Builder
	for rest, ended := s.Text, false; !ended && err == nil; {
		var step Step
		var pieces []guard.Piece
		if ended = rest == ""; ended {
			pieces, err = stream.Close()
		} else {
			step.Delta, rest = cut(rest, cmp.Or(s.Chunk, len(rest)))
			pieces, err = stream.Write(step.Delta)
		}
		before := released.Len()
		for _, piece := range pieces {
			released.Write(piece.Text)
		}
		if s.Chunk > 0 {
			step.End, step.Released, step.Held = ended, released.String()[before:], stream.Held()
			r.Steps = append(r.Steps, step)
		}
	}
	r.Text, r.Omitted = released.String(), stream.Omitted()
	for _, m := range stream.Matches() {
		r.Matches = append(r.Matches, Match{m.Rule, m.Type, m.Entity, m.Action, m.Start, m.End})
	}
	if blocked, ok := errors.AsType[*guard.Blocked](err); ok {
		r.Blocked, r.Reason, r.Detail = true, domain.GuardrailBlocked, callout.Blocked(p.Name, blocked.Match.Rule).Detail
	} else if err != nil {
		r.Blocked, r.Reason, r.Detail = true, domain.LimitExceeded, fmt.Sprintf("%v (limits.hold_back is %d bytes)", err, limits.HoldBack)
	}
	return r, nil
}

func (s Sample) check(limits domain.Limits) error {
	switch {
	case len(s.Text) > limits.Output:
		return domain.Errorf(domain.CodeLimit, "the text is larger than %d bytes (limits.output)", limits.Output)
	case !utf8.ValidString(s.Text):
		return domain.Errorf(domain.CodeInvalid, "the text is not valid UTF-8")
	case s.Chunk < 0:
		return domain.Errorf(domain.CodeInvalid, "chunk must not be negative")
	case s.Chunk > 0 && s.Chunk < SmallestChunk(s.Text):
		return domain.Errorf(domain.CodeLimit, "that makes more than %d steps; for this text chunk must be at least %d", MaxSteps, SmallestChunk(s.Text))
	case s.Tool != "" && s.Stage == guard.Input:
		return domain.Errorf(domain.CodeInvalid, "a tool's arguments are output, so tool does not go with stage input")
	}
	return nil
}

// SmallestChunk is the size of delta that cuts a text into at most MaxSteps.
func SmallestChunk(text string) int { return (len(text) + MaxSteps - 1) / MaxSteps }

// cut splits a text at the first boundary of a character from n on.
func cut(text string, n int) (head, rest string) {
	for n = min(n, len(text)); !boundary(text, n); {
		n++
	}
	return text[:n], text[n:]
}

func boundary(text string, at int) bool { return at == len(text) || utf8.RuneStart(text[at]) }

func checkStage(stage guard.Stage) (guard.Stage, error) {
	if stage = cmp.Or(stage, guard.Output); stage != guard.Input && stage != guard.Output {
		return "", domain.Errorf(domain.CodeInvalid, "stage must be input or output")
	}
	return stage, nil
}

func skipped(p *policy.Policy, stage guard.Stage) (names []string) {
	for _, rule := range p.Callouts(stage) {
		names = append(names, rule.Name)
	}
	return names
}
