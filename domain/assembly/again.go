package assembly

import (
	"math"

	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
)

// Again passes what a held assembly let through by a second guard, which has the
// checkers' masks. The new assembly is the one to show, and has had its End.
func (a *Assembly) Again(masks *guard.Guard, end event.End) (b *Assembly, output generation.Result, ending *generation.Ending) {
	limits := *a.limits
	limits.Output = math.MaxInt // the input has passed it; masks may have added to it
	b = a.Blank()
	b.guard, b.limits = masks, &limits
	for _, d := range a.deltas() {
		if ending = generation.Fail(b.Add(&d)); ending != nil {
			break
		}
	}
	if end.SHA256 = ""; ending == nil {
		output, ending = b.End(&end)
	}
	first := a.Matches()
	b.matches, b.lanes = generation.AddMatches(first, callout.Credit(b.Matches()[len(first):])...), nil
	b.size = a.size
	return b, output, ending
}

// Blank returns an assembly with a's matches and size, and none of its content.
func (a *Assembly) Blank() *Assembly {
	b := New(a.policy, a.structured, a.limits)
	b.keeps, b.relays, b.size, b.matches = a.relays, a.relays, a.size, a.Matches()
	return b
}

// deltas turns the releases and the calls back into input.
func (a *Assembly) deltas() (deltas []event.Delta) {
	flowing := map[event.Kind]string{}
	for _, r := range a.releases {
		if before, ok := flowing[r.Kind]; ok && before != r.Item {
			deltas = append(deltas, event.Delta{Item: before, Kind: r.Kind, Last: true})
		}
		flowing[r.Kind] = r.Item
		deltas = append(deltas, event.Delta{Item: r.Item, Kind: r.Kind, Text: r.Text})
	}
	for _, it := range a.calls {
		deltas = append(deltas, event.Delta{Item: it.id, Kind: it.kind, Name: it.name, CallID: it.callID, Text: string(it.text)})
	}
	return deltas
}
