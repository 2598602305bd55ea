package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// quote prints a model's words behind a bar, so that none of its lines can pass
// for one of ours.
type quote struct {
	t *terminal
	// midLine says that the bar of the current line has been printed.
	midLine bool
	shown   draft.Draft
	kind    event.Kind
}

func (q *quote) text(text string) {
	for line := range strings.Lines(text) {
		q.begin()
		words, ended := strings.CutSuffix(line, "\n")
		if ended {
			words = strings.TrimSuffix(words, "\r")
		}
		q.t.printf("%s", strings.ReplaceAll(words, "\t", "    "))
		if ended {
			q.end()
		}
	}
}

func (q *quote) begin() {
	if !q.midLine {
		q.t.printf("  %s ", q.t.paint(dim, "│"))
		q.midLine = true
	}
}

// end finishes the current line, if one is begun.
func (q *quote) end() {
	if q.midLine {
		q.t.linef("")
		q.midLine = false
	}
}

// note prints a line of our own between the model's.
func (q *quote) note(text string) {
	q.end()
	q.t.linef("  %s", q.t.paint(dim, "├ "+text))
}

// draft prints what d adds to the draft printed so far.
func (q *quote) draft(d draft.Draft) {
	if !d.Extends(q.shown) {
		q.note("the draft starts again")
	}
	for _, f := range d.After(q.shown) {
		for _, part := range f.Parts {
			q.part(part)
		}
	}
	q.shown = d
}

func (q *quote) part(p draft.Part) {
	if p.Kind == event.ToolCall {
		q.note("calling " + p.Name + "…")
		q.kind = ""
		return
	}
	if p.Kind != cmp.Or(q.kind, event.Text) {
		q.note(string(p.Kind))
	}
	q.kind = p.Kind
	q.text(p.Text)
}

// block prints a whole text under a heading, unless it is empty.
func (t *terminal) block(heading, text string) {
	if text != "" {
		t.linef("%s", t.paint(bold, heading))
		q := quote{t: t}
		q.text(text)
		q.end()
	}
}

// outcome names a state with its reason.
func outcome(state generation.Phase, reason domain.Reason) string {
	if reason == "" {
		return string(state)
	}
	return fmt.Sprintf("%s (%s)", state, reason)
}

// state prints where a generation stands, and why.
func (t *terminal) state(state generation.Phase, reason domain.Reason, detail string) {
	t.mark(state.Decided(), state.HasResult(), outcome(state, reason), detail)
}

// mark prints a state behind a sign that says whether it has ended, and how.
func (t *terminal) mark(ended, well bool, state, detail string) {
	s, sign := yellow, "… "
	if ended && well {
		s, sign = green, "✓ "
	} else if ended {
		s, sign = red, "✗ "
	}
	if detail != "" {
		detail = ": " + detail
	}
	t.linef("%s%s", t.paint(s, sign+state), detail)
}

// verdict prints a generation's state, and what its draft does not tell.
func (t *terminal) verdict(v generation.View) {
	if r := v.Retracted; r != nil {
		t.mark(true, false, "retracted", fmt.Sprintf("version %d%s", r.Version, signed(generation.By{Key: r.Key, Actor: r.Actor, Note: r.Reason})))
	} else {
		t.state(v.State, v.Reason, v.Detail)
	}
	for _, path := range v.Violations {
		t.field("violation at", cmp.Or(path, "the top level"))
	}
	if v.Result != nil {
		for _, call := range v.Result.ToolCalls {
			t.field("tool call", call.Name+" "+string(call.Arguments))
		}
	}
	for _, a := range v.Actions {
		t.field("action", fmt.Sprintf("%s, %s: %s", a.ID, a.State, a.Description))
	}
}
