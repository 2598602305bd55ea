package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

func TestAnyOrderOfArrivalCommitsTheSame(t *testing.T) {
	run(t, func(r *rig) {
		events := []string{open, delta(1, "See TK"), delta(2, "T-123"), delta(3, "456 now."), end(4)}
		random := rand.New(rand.NewPCG(1, 1))
		for i := range 100 {
			id, sent := fmt.Sprint("g", i), append([]string{events[i%5], events[i/5%5]}, events...)
			random.Shuffle(len(sent), func(i, j int) { sent[i], sent[j] = sent[j], sent[i] })
			r.send(id, sent...)
			r.expect(id, "committed", "See [TICKET] now.")
			r.expectRecords(id, "opened committed")
			r.expectSeen(id, "committed", "See [TICKET] now.")
		}
		if s := r.Stats(); s.Open != 0 || s.Duplicates+s.Late != 200 {
			r.Errorf("the counts are %+v, want 200 dropped and none open", s)
		}
	})
}

func TestWhatAMessageComesTo(t *testing.T) {
	for name, c := range map[string]struct {
		lines       []string
		state, text string
	}{
		"as an editor saves it": {[]string{"\ufeff" + open + "\r", "\r", delta(1, "Hi.") + "\r", end(2), ""}, "committed", "Hi."},
		"no delta":              {[]string{open, end(1)}, "committed", ""},
		"conflict":              {[]string{open, delta(1, "Hi."), delta(1, "Ho."), end(2)}, "failed/conflicting_event", "Hi."},
		"second open":           {[]string{open, `{"seq":0,"type":"open","session":"s"}`}, "failed/conflicting_event", ""},
		"broken line":           {[]string{open, delta(1, "Hi."), `{"seq":`, end(2)}, "failed/malformed_event", "Hi."},
		"broken first line":     {[]string{"hello"}, "failed/malformed_event", ""},
		"unknown policy":        {[]string{`{"seq":0,"type":"open","policy":"nope"}`, delta(1, "Hi."), end(2)}, "failed/malformed_event", ""},
		"unknown parent":        {[]string{`{"seq":0,"type":"open","parent":"nope"}`, end(1)}, "failed/malformed_event", ""},
		"schema broken":         {[]string{`{"seq":0,"type":"open","schema":{"type":"object"}}`, delta(1, "[]"), end(2)}, "failed/schema_violation", "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *rig) {
				r.send("other", open, delta(1, "Fine."))
				r.send("g", strings.Join(c.lines, "\n"))
				r.send("other", end(2))
				r.expect("g", c.state, c.text)
				r.expect("other", "committed", "Fine.")
			})
		})
	}
}

func TestAnIDIsNeverUsedTwice(t *testing.T) {
	run(t, func(r *rig) {
		r.results.Lag()
		r.send("g", open, delta(1, "One."), end(2))
		for range 2 { // first from memory, then from the projection
			r.send("g", open, delta(1, "Two."), end(2))
			if _, created, err := r.Open(r.Context(), key("g"), event.Open{}); created || err != nil {
				r.Fatalf("a repeated open gave %v, %v", created, err)
			}
			_, _, err := r.Open(r.Context(), key("g"), event.Open{Session: "s"})
			r.expectCode(err, domain.CodeConflict)
			r.expect("g", "committed", "One.")
			r.results.CatchUp()
			synctest.Wait()
		}
		r.expectRecords("g", "opened committed")
		r.expectStats(engine.Stats{Late: 6})
	})
}

func TestAChildInheritsTheOperation(t *testing.T) {
	run(t, func(r *rig) {
		r.send("first", `{"seq":0,"type":"open","operation":"invoice-17"}`, end(1))
		r.send("retry", `{"seq":0,"type":"open","parent":"first"}`)
		if v := r.expect("retry", "received", ""); v.Operation != "invoice-17" {
			r.Errorf("the operation is %q", v.Operation)
		}
	})
}

func TestCancelDiscardsHeldText(t *testing.T) {
	run(t, func(r *rig) {
		r.send("g", open, delta(1, "See TKT-123"))
		_, err := r.Cancel(r.Context(), key("g"), generation.By{})
		r.must(err)
		r.send("g", delta(2, "456"), end(3))
		r.expect("g", "cancelled/requested", "See ")
		r.expectSeen("g", "cancelled", "See ")
		_, err = r.Cancel(r.Context(), key("unknown"), generation.By{})
		r.expectCode(err, domain.CodeNotFound)
	})
}

func TestAGenerationHasOneFeed(t *testing.T) {
	run(t, func(r *rig) {
		r.send("fed", open, delta(1, "Hi."))
		_, err := r.Attach(r.Context(), key("fed"))
		r.expectCode(err, domain.CodeConflict)

		feed := r.attach("live", "Hi.")
		_, err = r.Attach(r.Context(), key("live"))
		r.expectCode(err, domain.CodeConflict)
		_, err = r.Submit(r.Context(), key("live"), []byte(end(1)))
		r.expectCode(err, domain.CodeConflict)
		_, err = r.inbox.Append(r.Context(), key("live"), []byte(end(1)))
		r.must(err)
		r.expect("live", "buffered", "Hi.")

		_, err = r.Cancel(r.Context(), key("live"), generation.By{})
		r.must(err)
		<-feed.Stopped()
		if err := feed.Delta(event.Delta{Kind: event.Text, Text: "More."}); !errors.Is(err, engine.ErrStopped) {
			r.Errorf("a delta after the cancel gave %v", err)
		}
		feed.End(event.End{Status: event.Completed})
		r.expect("live", "cancelled/requested", "Hi.")
	})
}

func TestAnEndThatCannotBeEncodedIsStillDecided(t *testing.T) {
	run(t, func(r *rig) {
		feed := r.attach("g", "Hi.")
		feed.End(event.End{Status: event.Completed, ProviderID: "\xff"})
		if v, err := feed.Decided(r.Context()); err != nil || !v.State.Decided() {
			r.Fatalf("got %s, %v", v.State, err)
		}
	})
}

func TestOpenGenerationsAreLimited(t *testing.T) {
	run(t, func(r *rig) {
		r.limits.OpenGenerations = 2
		r.restart()
		for _, id := range []string{"a", "b", "c"} {
			r.send(id, open, delta(1, "Hi."))
		}
		r.expect("c", "failed/limit_exceeded", "")
		_, _, err := r.Open(r.Context(), key("d"), event.Open{})
		r.expectCode(err, domain.CodeOverloaded)
		r.send("b", end(2))
		r.expect("b", "committed", "Hi.")
		_, _, err = r.Open(r.Context(), key("d"), event.Open{})
		r.must(err)
	})
}

func TestTimeouts(t *testing.T) {
	l := domain.DefaultLimits()
	for name, c := range map[string]struct {
		events      []string
		limit       time.Duration
		before, end string
		text        string
	}{
		"gap":     {[]string{open, delta(1, "See TKT-1"), end(3)}, l.GapTimeout, "buffered", "incomplete/gap", "See "},
		"no open": {[]string{delta(1, "Hi."), end(2)}, l.GapTimeout, "received", "incomplete/gap", ""},
		"idle":    {[]string{open, delta(1, "See TKT-1")}, l.IdleTimeout, "buffered", "expired/idle", "See "},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *rig) {
				r.send("g", c.events...)
				pause(c.limit)
				r.expect("g", c.before, c.text)
				pause(time.Second)
				r.expect("g", c.end, c.text)
			})
		})
	}
}

func TestSignsOfLifeLastUntilTheLifetime(t *testing.T) {
	run(t, func(r *rig) {
		r.send("g", open)
		feed := r.attach("live", ".")
		for seq := 1; seq <= 10; seq++ {
			pause(r.limits.Lifetime / 10)
			r.send("g", delta(seq, "."))
			feed.Heard()
		}
		r.expect("g", "buffered", "..........")
		pause(time.Second)
		r.expect("g", "expired/lifetime", "..........")
		r.expect("live", "expired/lifetime", ".")
	})
}

func TestEachGapHasItsOwnTimeout(t *testing.T) {
	run(t, func(r *rig) {
		r.send("g", open, delta(2, "2."), end(4))
		for _, seq := range []int{1, 3} {
			pause(r.limits.GapTimeout - time.Second)
			r.send("g", delta(seq, fmt.Sprint(seq, ".")))
		}
		r.expect("g", "committed", "1.2.3.")
	})
}

func TestABacklogExpiresNothingThatWasWhole(t *testing.T) {
	run(t, func(r *rig) {
		r.send("whole", open, end(2))
		r.send("late", open, end(2))
		r.inbox.Delivery.Stall()
		r.send("whole", delta(1, "Hi."))
		pause(r.limits.GapTimeout + time.Second)
		r.send("late", delta(1, "Hi."))
		pause(r.limits.Lifetime)
		r.inbox.Delivery.Release()
		r.expect("whole", "committed", "Hi.")
		r.expect("late", "incomplete/gap", "")
	})
}
