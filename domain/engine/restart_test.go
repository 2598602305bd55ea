package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

func TestTrimmingKeepsWhatAnOpenGenerationNeeds(t *testing.T) {
	run(t, func(r *rig) {
		r.send("done", open, end(1))
		r.send("g", open, delta(1, "One."))
		r.send("later", open, end(1))
		r.ledger.Writes.Stall()
		r.send("g", end(2)) // whole, but not yet stored
		pause(time.Minute)
		if kept := r.inbox.Messages(); len(kept) != 5 || kept[0].Key != key("g") {
			r.Fatalf("the inbox has %d messages, want the 5 from g's first on", len(kept))
		}
		r.restart()
		r.expect("g", "committed", "One.")
		r.expectRecords("later", "opened committed")
		pause(time.Minute)
		if kept := r.inbox.Messages(); len(kept) != 0 {
			r.Fatalf("the inbox still has %d messages", len(kept))
		}
	})
}

func TestAProducerResendsWhatACrashLost(t *testing.T) {
	events := []string{open, delta(1, "See "), delta(2, "TKT-123"), delta(3, "456, "), delta(4, "now."), end(5)}
	for lost := range 5 {
		for lostFrames := range 3 {
			t.Run(fmt.Sprint(lost, " events and ", lostFrames, " frames"), func(t *testing.T) {
				run(t, func(r *rig) {
					r.send("g", events[:4]...)
					r.crash()
					r.inbox.LoseTail(lost)
					r.frames.LoseTail(key("g"), lostFrames)
					r.start()
					v, err := r.View(r.Context(), key("g"), 0)
					if err != nil || v.NextSeq != int64(max(4-lost, 1)) {
						r.Fatalf("next_seq is %d (%v)", v.NextSeq, err)
					}
					if lostFrames == 0 && v.Draft.Text != "See [TICKET], " {
						r.Errorf("the restart took back text: %q", v.Draft.Text)
					}
					r.send("g", events[v.NextSeq:]...)
					r.expect("g", "committed", "See [TICKET], now.")
					r.expectSeen("g", "committed", "See [TICKET], now.")
				})
			})
		}
	}
}

func TestOtherTextAfterALostTailReplacesTheDraft(t *testing.T) {
	for _, text := range []string{"No.", "Two. Two.", "Something much longer."} {
		run(t, func(r *rig) {
			r.send("g", open, delta(1, "One. One."))
			r.crash()
			r.inbox.LoseTail(1)
			r.start()
			r.send("g", delta(1, text), end(2))
			r.expect("g", "committed", text)
			r.expectSeen("g", "committed", text)
		})
	}
}

func TestAGenerationKeepsItsPolicyVersion(t *testing.T) {
	run(t, func(r *rig) {
		r.send("old", open, delta(1, "TKT-123"))
		r.policies = masking(r.T, "[NEW]")
		r.restart()
		r.send("old", delta(2, "456"), end(3))
		r.send("new", open, delta(1, "TKT-123456"), end(2))
		r.expect("old", "committed", "[TICKET]")
		r.expect("new", "committed", "[NEW]")
	})
}

func TestALiveGenerationIsInterruptedByACrash(t *testing.T) {
	run(t, func(r *rig) {
		r.attach("g", "See TKT-123")
		r.crash()
		r.expectRecords("g", "opened attached")
		r.start()
		r.expect("g", "incomplete/interrupted", "See ")
		r.expectSeen("g", "incomplete", "See ")
	})
}

func TestCloseEndsOnlyLiveGenerations(t *testing.T) {
	run(t, func(r *rig) {
		r.send("fed", open, delta(1, "Hi."))
		r.attach("live", "Hi.")
		r.Close(r.Context())
		r.expectCode(r.Ready(), domain.CodeUnavailable)
		r.expectRecords("fed", "opened")
		r.expectRecords("live", "opened attached ended")
	})
}

func TestCloseStoresTheDecisionsUnderWay(t *testing.T) {
	run(t, func(r *rig) {
		for i := range 30 { // Close races with the validation
			id := fmt.Sprint("g", i)
			r.attach(id, "Hi.").End(event.End{Status: event.Completed})
			r.Close(r.Context())
			r.expectRecords(id, "opened attached committed")
			r.start()
		}
	})
}
