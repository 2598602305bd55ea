package callout_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

func reply(action guard.Action, flagged bool, matches ...string) callout.Reply {
	return callout.Reply{
		Rule:   policy.Guardrail{Rule: guard.Rule{Name: string(action), Type: policy.TypeExternal, Action: action}},
		Answer: callout.Answer{Flagged: flagged, Matches: matches},
	}
}

func down(action guard.Action, failOpen bool) callout.Reply {
	r := reply(action, false)
	r.Err, r.Rule.FailOpen = errors.New("it is down"), failOpen
	return r
}

func TestWeigh(t *testing.T) {
	const blocked, unavailable = domain.GuardrailBlocked, domain.GuardrailUnavailable
	q := callout.Question{Stage: guard.Output, Text: "Ask Mia Roth.", Reasoning: "Not Teo."}
	for name, c := range map[string]struct {
		replies  []callout.Reply
		outcomes string
		reason   domain.Reason
		text     string
		matches  int
	}{
		"passed":                 {[]callout.Reply{reply(guard.Block, false)}, "passed", "", q.Text, 0},
		"flagged":                {[]callout.Reply{reply(guard.Flag, true, "Mia")}, "matched", "", q.Text, 1},
		"blocked":                {[]callout.Reply{reply(guard.Block, true, "Mia")}, "matched", blocked, "", 1},
		"two masks":              {[]callout.Reply{reply(guard.Mask, true, "Mia R"), reply(guard.Mask, true, "Roth")}, "matched matched", "", "Ask [REDACTED].", 0},
		"a mask in reasoning":    {[]callout.Reply{reply(guard.Mask, true, "Teo")}, "matched", "", q.Text, 0},
		"a mask of nothing":      {[]callout.Reply{reply(guard.Mask, true)}, "matched", blocked, "", 1},
		"an empty mask":          {[]callout.Reply{reply(guard.Mask, true, "")}, "matched", blocked, "", 1},
		"a blank mask":           {[]callout.Reply{reply(guard.Mask, true, " ")}, "matched", blocked, "", 1},
		"a mask with no place":   {[]callout.Reply{reply(guard.Mask, true, "Mia", "Ann")}, "matched", blocked, "", 1},
		"down":                   {[]callout.Reply{down(guard.Block, false)}, "unavailable", unavailable, "", 0},
		"a flag rule is down":    {[]callout.Reply{down(guard.Flag, false)}, "unavailable", unavailable, "", 0},
		"down, and open":         {[]callout.Reply{down(guard.Block, true)}, "failed_open", "", q.Text, 0},
		"only one is open":       {[]callout.Reply{down(guard.Block, true), down(guard.Mask, false)}, "failed_open unavailable", unavailable, "", 0},
		"down, and then a block": {[]callout.Reply{down(guard.Mask, false), reply(guard.Block, true)}, "unavailable matched", blocked, "", 1},
		"a block, and then down": {[]callout.Reply{reply(guard.Block, true), down(guard.Mask, false)}, "matched unavailable", blocked, "", 1},
	} {
		v := callout.Weigh(q, c.replies)
		var outcomes []string
		for _, check := range v.Checks {
			outcomes = append(outcomes, check.Outcome)
		}
		var reason domain.Reason
		var masked guard.Verdict
		if v.Fault != nil {
			reason = v.Fault.Reason
		} else {
			masked, _ = v.Masks.Check(q.Text, guard.Options{Stage: guard.Output})
		}
		if strings.Join(outcomes, " ") != c.outcomes || reason != c.reason || masked.Text != c.text || len(v.Matches) != c.matches {
			t.Errorf("%s: %v, %q, %q, %d matches", name, outcomes, reason, masked.Text, len(v.Matches))
		}
	}
}

func TestARuleIsNotAskedAboutTheToolsThatItExcepts(t *testing.T) {
	q := callout.Question{ToolCalls: []generation.ToolCall{{Name: "mail"}, {Name: "pay"}}}
	except := func(tools ...string) callout.Question {
		return q.For(policy.Guardrail{Rule: guard.Rule{ExceptTools: tools}})
	}
	if got := except("mail"); got.Empty() || len(got.ToolCalls) != 1 || got.ToolCalls[0].Name != "pay" {
		t.Errorf("%+v", got)
	}
	if !except("mail", "pay").Empty() || q.ToolCalls[0].Name != "mail" {
		t.Errorf("something is left to ask, or the question has changed: %+v", q)
	}
}

func screen(t *testing.T, rule guard.Rule, inputs ...callout.Input) (callout.Screening, []callout.Input) {
	t.Helper()
	g, err := guard.Compile([]guard.Rule{rule}, false)
	if err != nil {
		t.Fatal(err)
	}
	var s callout.Screening
	s.Mask(g, "support", inputs, 64)
	return s, inputs
}

func TestInputsAreMaskedInPlace(t *testing.T) {
	s, got := screen(t, guard.Rule{Preset: "pii_shield"}, callout.Input{Text: "a@example.org"}, callout.Input{Text: `["b\u0040example.org"]`, JSON: true})
	if want := []callout.Input{{Text: "[EMAIL]"}, {Text: `["[EMAIL]"]`, JSON: true}}; s.Fault != nil || !slices.Equal(got, want) {
		t.Errorf("%+v, %+v", got, s.Fault)
	}
	if len(s.Matches) != 2 || s.Matches[1].Start != 15 || s.Matches[1].Stage != guard.Input {
		t.Errorf("offsets do not count through the inputs: %+v", s.Matches)
	}
}

func TestInputsThatMayNotPass(t *testing.T) {
	for name, c := range map[string]struct {
		rule   guard.Rule
		inputs []callout.Input
		want   domain.Reason
	}{
		"a block":             {guard.Rule{Type: guard.TypeKeyword, Keywords: []string{"fish"}}, []callout.Input{{Text: "one"}, {Text: "fish"}}, domain.GuardrailBlocked},
		"the hold-back limit": {guard.Rule{Type: guard.TypeRegex, Pattern: "<a+>"}, []callout.Input{{Text: "<" + strings.Repeat("a", 100)}}, domain.LimitExceeded},
		"max_chars, in all":   {guard.Rule{Type: guard.TypeMaxChars, MaxChars: 5}, []callout.Input{{Text: "one"}, {Text: "two"}}, domain.GuardrailBlocked},
	} {
		if s, _ := screen(t, c.rule, c.inputs...); s.Fault == nil || s.Fault.Reason != c.want {
			t.Errorf("%s: %+v, want %s", name, s.Fault, c.want)
		}
	}
}
