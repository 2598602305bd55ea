package scenarios_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestKillUnderLoadLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	s, r := rig.Process(t, anyTool), random(t)
	nc := must(s.Connect())(t)
	l := &load{s: s, acknowledged: map[string]decision{}}
	unfinished := "Never finished "
	for round := range 4 {
		early := beginHalf(t, r, s, nc, fmt.Sprint("early", round))
		live := fmt.Sprint("live", round)
		s.Must(t, "POST", "/v1/generations", `{"id":"`+live+`"}`)
		upload := must(s.Upload("/v1/generations/" + live + "/stream?dialect=openai-chat"))(t)
		rig.Check(t, upload.Write(rig.ChatDelta(unfinished)))
		watcher := must(s.Watch(live))(t)
		must(watcher.Wait(func(seen rig.Seen) bool { return seen.Text != "" }))(t)

		wait := l.start(fmt.Sprint("r", round))
		enough := l.count() + 20 + r.IntN(100)
		rig.Check(t, rig.Eventually(func() error {
			if n := l.count(); n < enough {
				return fmt.Errorf("only %d decisions were acknowledged", n)
			}
			return nil
		}))
		// The deltas of this one may not have reached the disk.
		late := beginHalf(t, r, s, nc, fmt.Sprint("late", round))
		rig.Check(t, s.Kill())
		inFlight := wait()
		upload.Break()
		rig.Check(t, s.Start())
		rig.Check(t, rig.Eventually(nc.Flush))

		// Before any producer resends, the server must have all that it acknowledged.
		l.check(t)
		early.finish(t, s, nc)
		late.finish(t, s, nc)
		if view := must(s.Await(live))(t); view.Get("[state,reason]").Raw != `["incomplete","interrupted"]` {
			t.Errorf("a stream that lost its server is %v", view)
		}
		rig.Check(t, watcher.Resume())
		if seen := must(watcher.End())(t); seen.Reason != "interrupted" || !strings.HasPrefix(unfinished, seen.Text) {
			t.Errorf("its viewer has %+v", seen)
		}
		for _, id := range inFlight {
			view := s.Must(t, "POST", "/v1/generations/"+id+"/events", eventsOf(id))
			if state := view.Get("state").Str; state != "cancelled" && view.Get("result.text").Str != textOf(id) {
				t.Errorf("sent again, a generation that was under way is %v", view)
			}
		}
	}
	checkFeed(t, s, l.check(t))
}

// load decides short generations as fast as it can, until the server has gone.
type load struct {
	s *rig.Server

	mu           sync.Mutex
	acknowledged map[string]decision
	faults       []string
}

func textOf(id string) string   { return "The answer of " + id + "." }
func eventsOf(id string) string { return rig.Lines(rig.Answer("{}", "The answer of ", id, ".")...) }

// start returns a function that waits for the end, and gives the ids that got no answer.
func (l *load) start(prefix string) (wait func() []string) {
	var workers sync.WaitGroup
	inFlight := make([]string, 8)
	for w := range inFlight {
		workers.Go(func() {
			for i := range 5000 {
				if inFlight[w] = fmt.Sprintf("%s-%d-%d", prefix, w, i); l.decide(inFlight[w], i%5 == 4) != nil {
					return
				}
			}
		})
	}
	return func() []string { workers.Wait(); return inFlight }
}

func (l *load) decide(id string, cancel bool) (err error) {
	path, want := "/v1/generations/"+id, decision{"committed", textOf(id)}
	var view rig.Reply
	if !cancel {
		view, err = l.s.Try("POST", path+"/events", eventsOf(id))
	} else if _, err = l.s.Try("POST", path+"/events", rig.Open("{}")); err == nil {
		want = decision{state: "cancelled"}
		view, err = l.s.Try("POST", path+"/cancel", "")
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.acknowledged[id] = want; want != (decision{view.Get("state").Str, view.Get("result.text").Str}) {
		l.faults = append(l.faults, view.String())
	}
	return nil
}

func (l *load) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.acknowledged)
}

// check compares what was acknowledged with the ledger, whose decisions it returns.
func (l *load) check(t *testing.T) map[string]decision {
	t.Helper()
	if len(l.faults) > 0 {
		t.Fatalf("wrong answers under load: %.1000q", l.faults)
	}
	decisions := readLedger(t, l.s)
	for id, want := range l.acknowledged {
		if decisions[id] != want {
			t.Errorf("%s was acknowledged as %q, but the ledger has %q", id, want, decisions[id])
		}
	}
	return decisions
}

// half is a generation whose producer has sent some of its events.
type half struct {
	id      string
	want    answer
	events  []string
	sent    int
	viewers []*rig.Viewer
}

func beginHalf(t *testing.T, r *rand.Rand, s *rig.Server, nc *rig.NATS, id string) half {
	h := half{id: id, want: newAnswer(r)}
	h.events = h.want.events(r)
	h.sent = 1 + len(h.events)/2
	rig.Check(t, nc.Produce(id, h.events[0]))
	h.viewers = []*rig.Viewer{must(s.Watch(id))(t), must(nc.Watch(id))(t)}
	for _, event := range h.events[1:h.sent] {
		rig.Check(t, nc.Produce(id, event))
	}
	return h
}

// finish resends from next_seq. The SSE viewer reconnects; the NATS one has only
// its client's own reconnection.
func (h half) finish(t *testing.T, s *rig.Server, nc *rig.NATS) {
	t.Helper()
	view := s.Must(t, "GET", "/v1/generations/"+h.id, "")
	next := int(view.Get("next_seq").Int())
	if next < 1 || next > h.sent || rig.Decided(view.Get("state").Str) {
		t.Fatalf("after %d events and a crash: %v", h.sent, view)
	}
	rig.Check(t, h.viewers[0].Resume())
	for _, event := range h.events[next:] {
		rig.Check(t, nc.Produce(h.id, event))
	}
	h.want.checkResult(t, must(s.Await(h.id))(t))
	for _, viewer := range h.viewers {
		h.want.checkDraft(t, must(viewer.End())(t))
	}
}
