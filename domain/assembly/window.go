package assembly

import (
	"fmt"
	"hash/maphash"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// Window puts the events that follow a generation's open in seq order, and drops
// repeats. The zero value waits for Open.
type Window struct {
	// taken has a fingerprint for each seq below Next, to tell a repeat from a
	// conflict without keeping the event.
	taken   []uint64
	waiting map[int64]event.Event
	bytes   int
}

// Arrival is what became of an offered event.
type Arrival int

// The ways in which an event can arrive.
const (
	// Due is the next event in order. After it, Pop may have more.
	Due Arrival = iota
	// Early waits in the window for the events before it.
	Early
	// Repeat was seen before.
	Repeat
)

// Open takes seq 0.
func (w *Window) Open() { w.taken = append(w.taken, 0) }

// Next is the first seq that is missing.
func (w *Window) Next() int64 { return int64(len(w.taken)) }

// Waiting counts the events held behind a gap.
func (w *Window) Waiting() int { return len(w.waiting) }

// Offer takes a delta or an end.
func (w *Window) Offer(ev *event.Event, limits *domain.Limits) (Arrival, *domain.Fault) {
	if ev.Seq < w.Next() {
		return Repeat, conflict(ev, w.taken[ev.Seq])
	}
	// Deltas without text count towards no other limit.
	if most := limits.Output + 2*limits.Items + 1; w.Next() > int64(most) {
		return Due, exceeded("the generation has more than %d events", most)
	}
	if ev.Seq == w.Next() {
		w.taken = append(w.taken, fingerprint(ev))
		return Due, nil
	}
	if first, ok := w.waiting[ev.Seq]; ok {
		return Repeat, conflict(ev, fingerprint(&first))
	}
	if len(w.waiting) >= limits.ReorderEvents {
		return Early, exceeded("more than %d events wait for seq %d (limits.reorder_events)", limits.ReorderEvents, w.Next())
	}
	if w.bytes += weight(ev); w.bytes > limits.ReorderBytes {
		return Early, exceeded("more than %d bytes wait for seq %d (limits.reorder_bytes)", limits.ReorderBytes, w.Next())
	}
	if w.waiting == nil {
		w.waiting = map[int64]event.Event{}
	}
	w.waiting[ev.Seq] = *ev
	return Early, nil
}

// Pop returns the next event, if it has been waiting.
func (w *Window) Pop() (event.Event, bool) {
	ev, ok := w.waiting[w.Next()]
	if ok {
		delete(w.waiting, ev.Seq)
		w.bytes -= weight(&ev)
		w.taken = append(w.taken, fingerprint(&ev))
	}
	return ev, ok
}

func weight(ev *event.Event) int {
	if ev.End != nil {
		return len(ev.End.Usage)
	}
	d := &ev.Delta
	return len(d.Text) + len(d.Name) + len(d.CallID) + max(len(d.Item)-len(event.DefaultItem), 0)
}

// Fingerprints are compared only within one process.
var seed = maphash.MakeSeed()

func fingerprint(ev *event.Event) uint64 {
	if e := ev.End; e != nil {
		return maphash.Comparable(seed, [...]string{string(e.Status), e.FinishReason, e.ProviderID, e.SHA256, string(e.Usage)})
	}
	return maphash.Comparable(seed, ev.Delta)
}

func conflict(ev *event.Event, first uint64) *domain.Fault {
	if fingerprint(ev) == first {
		return nil
	}
	return &domain.Fault{Reason: domain.ConflictingEvent, Detail: fmt.Sprintf("seq %d arrived twice with different content", ev.Seq)}
}
