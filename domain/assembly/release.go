package assembly

import (
	"slices"
	"strings"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
)

// Release is guarded text on its way to a gateway's client.
type Release struct {
	Item string
	Kind event.Kind
	Text string
	// Masked says that the text stands for something else. It is empty in an item
	// into which a match ran on.
	Masked bool
}

// Relay makes the assembly serve a client as well as viewers: it keeps releases
// for Take, and guards reasoning even where the draft leaves it out.
func (a *Assembly) Relay() { a.keeps, a.relays = true, true }

func (a *Assembly) emit(to itemKey, text []byte, masked bool) {
	if to.kind != event.Reasoning || a.policy.Spec.ShowReasoning {
		a.draft.AddText(to.id, to.kind, text)
	}
	if a.keeps {
		a.releases = append(a.releases, Release{to.id, to.kind, string(text), masked})
	}
}

// Take returns the releases since the last call, which are valid until the next
// delta. They include neither tool calls nor the notice of a block.
func (a *Assembly) Take() []Release {
	taken := a.releases
	a.releases = a.releases[:0]
	return taken
}

// Pending reports whether some of a buffer's text has not been released.
func (a *Assembly) Pending(id string, kind event.Kind) bool {
	it := a.items[itemKey{id, kind}]
	return it != nil && it.pending > 0
}

// leaveReasoning settles the reasoning when the model has closed it and turns to
// something else. A client gets blocks in order, so its whole answer would
// otherwise wait behind the last word of the reasoning.
func (a *Assembly) leaveReasoning(next *event.Delta) *domain.Fault {
	if !a.relays || a.latest == nil || a.latest.kind != event.Reasoning || next.Kind == event.Reasoning || len(a.latest.lane.queue) > 0 {
		return nil
	}
	l := a.latest.lane
	if fault := l.close(); fault != nil {
		return fault
	}
	a.matches = addMatches(a.matches, l.stream, string(l.kind))
	a.lanes = slices.DeleteFunc(a.lanes, func(other *lane) bool { return other == l })
	return nil
}

// Aside guards a whole text that stands beside the answer, such as a citation.
// It leaves the draft as it is.
func (a *Assembly) Aside(text string, isJSON bool) (string, *domain.Fault) {
	opts := a.guardOptions()
	opts.JSON, opts.Aside = isJSON, true
	verdict, err := a.policy.Guard.Check(text, opts)
	for _, m := range verdict.Matches {
		a.matches = generation.AddMatches(a.matches, generation.NewMatch(m, guard.Output, generation.InAside))
	}
	if verdict.Blocked != nil {
		err = &guard.Blocked{Match: *verdict.Blocked}
	}
	return verdict.Text, a.nameFault(err)
}

// Reasoning returns the guarded reasoning that anyone gets to see. Unless the
// policy holds the draft, that of a relay may have been taken already.
func (a *Assembly) Reasoning() string {
	if !a.policy.HoldsDraft() {
		return a.draft.Text(event.Reasoning)
	}
	var b strings.Builder
	for _, r := range a.releases {
		if r.Kind == event.Reasoning {
			b.WriteString(r.Text)
		}
	}
	return b.String()
}
