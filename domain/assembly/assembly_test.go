package assembly_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/assembly"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/policy"
)

var completed = event.End{Status: event.Completed}

func text(item, s string) event.Delta { return event.Delta{Item: item, Kind: event.Text, Text: s} }

func call(item, name, args string) event.Delta {
	return event.Delta{Item: item, Kind: event.ToolCall, Name: name, Text: args}
}

func last(d event.Delta) event.Delta {
	d.Last = true
	return d
}

func guarded(t *testing.T, showReasoning bool) *policy.Policy {
	spec := policy.Spec{ShowReasoning: showReasoning}
	if err := json.Unmarshal([]byte(`{"guardrails":[
		{"type":"regex","pattern":"TKT-\\d{6}","action":"mask","mask_with":"[TICKET]"},
		{"type":"keyword","keywords":["forbidden"]}]}`), &spec); err != nil {
		t.Fatal(err)
	}
	p, err := policy.Compile("p", spec)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

type outcome struct {
	// verdict is "whole", or "state/reason".
	verdict string
	draft   draft.Draft
	output  generation.Result
}

func assemble(p *policy.Policy, limits domain.Limits, end event.End, deltas ...event.Delta) outcome {
	a := assembly.New(p, false, &limits)
	for _, d := range deltas {
		if fault := a.Add(&d); fault != nil {
			return outcome{verdict: "failed/" + string(fault.Reason), draft: a.Draft()}
		}
	}
	output, ending := a.End(&end)
	if ending != nil {
		return outcome{fmt.Sprint(ending.Phase, "/", ending.Reason), a.Draft(), output}
	}
	return outcome{"whole", a.Draft(), output}
}

// split cuts each buffer's content at any byte and interleaves the buffers, which
// still begin in their order.
func split(random *rand.Rand, buffers []event.Delta) (deltas []event.Delta) {
	left, begun := slices.Clone(buffers), 0
	for len(left) > 0 {
		i := random.IntN(min(begun+1, len(left)))
		begun = max(begun, i+1)
		piece, n := left[i], min(random.IntN(6), len(left[i].Text))
		if piece.Text, left[i].Text = piece.Text[:n], piece.Text[n:]; left[i].Text == "" {
			piece.Last = random.IntN(2) == 0
			left, begun = slices.Delete(left, i, i+1), begun-1
		}
		deltas = append(deltas, piece)
	}
	return deltas
}

// reorder sends deltas through a window, shuffled and with repeats.
func reorder(t *testing.T, random *rand.Rand, deltas []event.Delta) (ordered []event.Delta) {
	var w assembly.Window
	w.Open()
	limits := domain.DefaultLimits()
	for _, i := range random.Perm(2 * len(deltas)) {
		ev := at(int64(i/2+1), deltas[i/2])
		arrival, fault := w.Offer(&ev, &limits)
		if fault != nil {
			t.Fatal(fault)
		}
		for due := arrival == assembly.Due; due; ev, due = w.Pop() {
			ordered = append(ordered, ev.Delta)
		}
	}
	return ordered
}

func TestAnyShuffleRepeatOrSplitGivesTheSameOutput(t *testing.T) {
	p, limits := guarded(t, true), domain.DefaultLimits()
	buffers := []event.Delta{
		{Item: "r", Kind: event.Reasoning, Text: "Is it TKT-654321?"},
		text("z", "Olé 😀, see TK"), call("z", "pay", `{"amount": 1.10, "to":"é"}`),
		text("y", "T-12"), text("empty", ""), call("a", "ping", " "), text("x", "3456 and TKT-12"),
	}
	want := generation.Result{Text: "Olé 😀, see [TICKET] and TKT-12", Reasoning: "Is it [TICKET]?", ToolCalls: []generation.ToolCall{
		{CallID: "call_0", Name: "pay", Arguments: []byte(`{"amount":1.10,"to":"é"}`)},
		{CallID: "call_1", Name: "ping", Arguments: []byte(`{}`)},
	}}
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		deltas, sum := split(random, buffers), sha256.New()
		for _, d := range deltas {
			sum.Write([]byte(d.Text))
		}
		end := event.End{Status: event.Completed, SHA256: fmt.Sprintf("%x", sum.Sum(nil))}
		got := assemble(p, limits, end, deltas...)
		if got.verdict != "whole" || !reflect.DeepEqual(got.output, want) || got.draft.Mark() != want.Draft().Mark() {
			t.Fatalf("seed %d: %s with %+v", seed, got.verdict, got.output)
		}
		if again := assemble(p, limits, end, reorder(t, random, deltas)...); !reflect.DeepEqual(again, got) {
			t.Fatalf("seed %d: the order of arrival changed the outcome", seed)
		}
		cut := assemble(p, limits, event.End{Status: event.Incomplete, Reason: domain.NoTerminal}, deltas[:random.IntN(len(deltas))]...)
		if cut.verdict != "incomplete/no_terminal" || !got.draft.Extends(cut.draft) {
			t.Fatalf("seed %d: cut short, it is %s with %q", seed, cut.verdict, cut.draft.Text(event.Text))
		}
	}
}

func TestABlockedMatchNeverShowsHoweverItIsSplit(t *testing.T) {
	p := guarded(t, false)
	for seed := range uint64(300) {
		deltas := split(rand.New(rand.NewPCG(seed, 0)), []event.Delta{text("a", "It is forb"), text("b", "idden, sadly.")})
		got := assemble(p, domain.DefaultLimits(), completed, deltas...)
		if shown := got.draft.Text(event.Text); got.verdict != "failed/guardrail_blocked" || shown != "It is "+assembly.Notice("p") {
			t.Fatalf("seed %d: %s with %q", seed, got.verdict, shown)
		}
	}
}

func TestAMaskBelongsToTheItemWhereItsMatchBegan(t *testing.T) {
	got := assemble(guarded(t, false), domain.DefaultLimits(), completed, text("a", "See TKT-"), text("b", "123456."))
	want := []draft.Part{{Item: "a", Kind: event.Text, Text: "See [TICKET]"}, {Item: "b", Kind: event.Text, Text: "."}}
	if parts := got.draft.Whole()[0].Parts; !slices.Equal(parts, want) {
		t.Errorf("got %+v", parts)
	}
}

func TestOnlyASignalledEndReleasesHeldText(t *testing.T) {
	for want, end := range map[string]event.End{
		"whole: See TKT-12":                  completed,
		"incomplete/length: See TKT-12":      {Status: event.Incomplete, Reason: domain.Length},
		"failed/provider_error: See TKT-12":  {Status: event.Failed, Reason: domain.ProviderError},
		"incomplete/no_terminal: See ":       {Status: event.Incomplete, Reason: domain.NoTerminal},
		"incomplete/interrupted: See ":       {Status: event.Incomplete, Reason: domain.Interrupted},
		"incomplete/checksum_mismatch: See ": {Status: event.Completed, SHA256: strings.Repeat("0", 64)},
	} {
		o := assemble(guarded(t, false), domain.DefaultLimits(), end, text("0", "See TKT-12"))
		if got := o.verdict + ": " + o.draft.Text(event.Text); got != want || (o.output.Text != "") != (o.verdict == "whole") {
			t.Errorf("got %q with the output %q, want %q", got, o.output.Text, want)
		}
	}
}

func TestTheChecksumCoversWholeSurrogatePairs(t *testing.T) {
	end := event.End{Status: event.Completed, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte("😀")))}
	high, low := event.Unquote([]byte(`"\ud83d"`)), event.Unquote([]byte(`"\ude00"`))
	if got := assemble(guarded(t, false), domain.DefaultLimits(), end, text("0", high), text("0", low)); got.output.Text != "😀" {
		t.Errorf("%s with %q", got.verdict, got.output.Text)
	}
}

func TestVerdicts(t *testing.T) {
	p, limits := guarded(t, false), domain.DefaultLimits()
	limits.Output, limits.Items, limits.JSONDepth = 30, 2, 2
	dots, notice := strings.Repeat(".", 30), assembly.Notice("p")
	for name, c := range map[string]struct {
		deltas         []event.Delta
		verdict, shown string
	}{
		"output at its limit":   {[]event.Delta{text("0", dots)}, "whole", dots},
		"output past its limit": {[]event.Delta{text("0", dots), call("c", "f", " ")}, "failed/limit_exceeded", dots},
		"items at their limit":  {[]event.Delta{text("a", "."), text("b", ".")}, "whole", ".."},
		"items past it":         {[]event.Delta{text("a", "."), text("b", "."), text("c", ".")}, "failed/limit_exceeded", "."},
		"depth at its limit":    {[]event.Delta{call("c", "f", `{"a":[]}`)}, "whole", "f"},
		"depth past it":         {[]event.Delta{call("c", "f", `{"a":[[]]}`)}, "failed/limit_exceeded", "f"},
		"hidden reasoning":      {[]event.Delta{{Kind: event.Reasoning, Text: "forbidden"}}, "whole", ""},
		"refusal":               {[]event.Delta{{Kind: event.Refusal, Text: "No."}}, "incomplete/refused", "No."},
		"delta after the last":  {[]event.Delta{last(text("0", ".")), text("0", ".")}, "failed/malformed_event", "."},
		"broken character":      {[]event.Delta{text("0", "\xff")}, "failed/malformed_event", ""},
		"half a character":      {[]event.Delta{text("0", ".\xc3")}, "failed/malformed_event", "."},
		"cut arguments":         {[]event.Delta{call("c", "f", `{}`), call("d", "g", `{"a":`)}, "incomplete/broken_arguments", "fg"},
		"call without a name":   {[]event.Delta{call("c", "", `{}`)}, "incomplete/broken_arguments", ""},
		"renamed call":          {[]event.Delta{call("c", "f", `{`), call("c", "g", `}`)}, "failed/conflicting_event", "f"},
		"mask in arguments":     {[]event.Delta{call("c", "f", `{"a":"\u0054KT-123456"}`)}, "failed/guardrail_blocked", "f" + notice},
		"match in a name":       {[]event.Delta{call("c", "forbidden", `{}`)}, "failed/guardrail_blocked", notice},
	} {
		got := assemble(p, limits, completed, c.deltas...)
		if shown := got.draft.Text(event.Text, event.Refusal, event.Reasoning, event.ToolCall); got.verdict != c.verdict || shown != c.shown {
			t.Errorf("%s: %s with %q, want %s with %q", name, got.verdict, shown, c.verdict, c.shown)
		}
	}
}
