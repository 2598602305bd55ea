package engine_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/scenarios/memory"
)

func TestNothingIsShownBeforeTheFirstRecord(t *testing.T) {
	run(t, func(r *rig) {
		r.ledger.Writes.Stall()
		r.send("g", open, delta(1, "Hi."))
		r.expect("g", "received", "")
		r.expectSeen("g", "", "")
		r.ledger.Writes.Release()
		r.expectSeen("g", "", "Hi.")
	})
}

func TestNobodyHearsOfADecisionBeforeItIsStored(t *testing.T) {
	run(t, func(r *rig) {
		r.send("g", open, delta(1, "Hi."))
		r.ledger.Writes.Stall()
		r.send("g", end(2))
		_, err := r.Settled(r.Context(), key("g"), 3)
		r.expectCode(err, domain.CodeUnavailable)
		_, err = r.Cancel(r.Context(), key("g"), generation.By{})
		r.expectCode(err, domain.CodeUnavailable)
		r.expect("g", "assembled", "Hi.")
		r.expectSeen("g", "", "Hi.")

		time.AfterFunc(time.Minute, r.ledger.Writes.Release)
		if v, err := r.View(r.Context(), key("g"), time.Hour); err != nil || v.State != generation.Committed {
			r.Fatalf("the wait gave %s, %v", v.State, err)
		}
		r.expectSeen("g", "committed", "Hi.")
	})
}

func TestAWriteErrorRefusesNewWorkUntilItPasses(t *testing.T) {
	run(t, func(r *rig) {
		r.send("g", open, delta(1, "Hi."))
		r.ledger.Faults.Always(memory.Fail)
		r.send("g", end(2))
		pause(time.Minute)
		r.expectCode(r.Ready(), domain.CodeUnavailable)
		_, _, err := r.Open(r.Context(), key("new"), event.Open{})
		r.expectCode(err, domain.CodeUnavailable)

		r.ledger.Faults.Always(memory.None)
		pause(2 * time.Second)
		r.must(r.Ready())
		r.expect("g", "committed", "Hi.")
		r.expectRecords("new", "")
	})
}

func TestAnyFateOfTheWritesGivesEachRecordOnce(t *testing.T) {
	run(t, func(r *rig) {
		for n := range 81 {
			id := fmt.Sprint("g", n)
			r.ledger.Faults.Next(memory.Fault(n%3), memory.Fault(n/3%3), memory.Fault(n/9%3), memory.Fault(n/27))
			r.send(id, open, delta(1, "Hi."), end(2))
			pause(time.Minute)
			r.expectRecords(id, "opened committed")
			r.expectSeen(id, "committed", "Hi.")
			r.must(r.Ready())
		}
		r.expectStats(engine.Stats{})
	})
}

func TestTwoEnginesGiveOneDecision(t *testing.T) {
	run(t, func(a *rig) {
		b := newRig(a.T, a.ledger)
		a.results.Lag()
		b.results.Lag()
		for i := range 30 {
			id := fmt.Sprint("g", i)
			a.send(id, open, delta(1, "Hi."))
			b.send(id, open, delta(1, "Hi."))
			var race sync.WaitGroup
			var cancelErr error
			race.Go(func() {
				time.Sleep(time.Duration(i%3) * time.Millisecond) // before the end, with it, and after it
				_, cancelErr = b.Cancel(b.Context(), key(id), generation.By{})
			})
			time.Sleep(time.Millisecond)
			a.send(id, end(2))
			race.Wait()
			a.must(cancelErr)

			state, records := "cancelled/requested", "opened ended"
			if s, _ := b.Peek(key(id)); s.Result != nil {
				state, records = "committed", "opened committed"
			}
			a.expect(id, state, "Hi.")
			b.expect(id, state, "Hi.")
			a.expectRecords(id, records)
		}
	})
}

func TestAnIDTakenByAnotherEngineIsAConflict(t *testing.T) {
	run(t, func(a *rig) {
		b := newRig(a.T, a.ledger)
		b.results.Lag()
		a.send("g", open)
		_, _, err := b.Open(b.Context(), key("g"), event.Open{Session: "other"})
		b.expectCode(err, domain.CodeConflict)
		b.expectStats(engine.Stats{})
		a.expectRecords("g", "opened")
	})
}

func TestAnOpenTooLargeToStore(t *testing.T) {
	run(t, func(r *rig) {
		r.ledger.MaxRecord = 2000
		r.send("g", `{"seq":0,"type":"open","metadata":{"k":"`+strings.Repeat("x", 2000)+`"}}`, end(1))
		pause(time.Minute)
		if open, kept := r.Stats().Open, len(r.inbox.Messages()); open != 0 || kept != 0 {
			r.Errorf("%d generations stay open, and %d messages in the inbox", open, kept)
		}
	})
}

func TestAResultTooLargeToStoreFails(t *testing.T) {
	run(t, func(r *rig) {
		r.ledger.MaxRecord = 2000
		text := strings.Repeat(".", 2000)
		r.send("g", open, delta(1, text), end(2))
		r.expect("g", "failed/limit_exceeded", text)
	})
}

func TestTheFoldWaitsForAStalledLedger(t *testing.T) {
	run(t, func(r *rig) {
		r.ledger.Writes.Stall()
		for i := range 500 {
			r.send(fmt.Sprint("g", i), open+"\n"+end(1))
		}
		if open := r.Stats().Open; open > 300 {
			r.Errorf("%d generations wait in memory", open)
		}
		r.ledger.Writes.Release()
		r.expect("g499", "committed", "")
		r.expectStats(engine.Stats{})
	})
}
