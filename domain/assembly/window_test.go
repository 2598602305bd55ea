package assembly_test

import (
	"strings"
	"testing"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/assembly"
	"github.com/draftgate/draftgate/domain/event"
)

// offer returns the reason of the first fault, if there is one.
func offer(limits domain.Limits, events ...event.Event) domain.Reason {
	var w assembly.Window
	w.Open()
	for _, ev := range events {
		if _, fault := w.Offer(&ev, &limits); fault != nil {
			return fault.Reason
		}
		for ok := true; ok; {
			_, ok = w.Pop()
		}
	}
	return ""
}

func at(seq int64, d event.Delta) event.Event {
	return event.Event{Seq: seq, Type: event.TypeDelta, Delta: d}
}

func TestWindowConflicts(t *testing.T) {
	versions := []event.Event{
		{Delta: text("0", "a")}, {Delta: text("0", "b")}, {Delta: text("1", "a")}, {Delta: last(text("0", "a"))},
		{End: &completed}, {End: &event.End{Status: event.Failed}},
		{End: &event.End{Status: event.Completed, Usage: []byte(`{"n":1}`)}},
	}
	for _, seq := range []int64{1, 5} { // taken, and waiting
		for i, first := range versions {
			for j, second := range versions {
				first.Seq, second.Seq = seq, seq
				if got := offer(domain.DefaultLimits(), first, second); (got == domain.ConflictingEvent) != (i != j) {
					t.Errorf("seq %d as versions %d and %d gave %q", seq, i, j, got)
				}
			}
		}
	}
}

func TestWindowLimits(t *testing.T) {
	limits := domain.DefaultLimits()
	limits.ReorderEvents, limits.ReorderBytes = 2, 100
	sized := func(seq int64, n int) event.Event { return at(seq, event.Delta{Text: strings.Repeat("a", n)}) }
	for name, c := range map[string]struct {
		events []event.Event
		want   domain.Reason
	}{
		"at both":         {[]event.Event{sized(2, 50), sized(3, 50), sized(3, 50)}, ""},
		"room comes back": {[]event.Event{sized(2, 100), sized(1, 500), sized(4, 100)}, ""},
		"one event more":  {[]event.Event{sized(2, 0), sized(3, 0), sized(4, 0)}, domain.LimitExceeded},
		"one byte more":   {[]event.Event{sized(2, 50), sized(3, 51)}, domain.LimitExceeded},
		"names count":     {[]event.Event{at(2, event.Delta{Name: strings.Repeat("a", 101)})}, domain.LimitExceeded},
	} {
		if got := offer(limits, c.events...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEmptyDeltasAreBounded(t *testing.T) {
	limits := domain.DefaultLimits()
	limits.Output, limits.Items = 10, 1
	var events []event.Event
	for seq := range int64(20) {
		events = append(events, at(seq+1, event.Delta{}))
	}
	if got := offer(limits, events...); got != domain.LimitExceeded {
		t.Errorf("got %q", got)
	}
}
