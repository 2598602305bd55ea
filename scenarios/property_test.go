package scenarios_test

import (
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftgate/draftgate/scenarios/rig"
)

var seed = flag.Uint64("seed", 1, "seed of the property tests")

// random gives each test its own sequence, which follows from its name and the seed.
func random(t *testing.T) *rand.Rand {
	name := fnv.New64()
	name.Write([]byte(t.Name()))
	return rand.New(rand.NewPCG(*seed, name.Sum64()))
}

// trials runs a property many times, each with a generation id of its own.
func trials(t *testing.T, count int, trial func(t *testing.T, r *rand.Rand, id string)) {
	for i := range count {
		id := fmt.Sprint("g", i)
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			trial(t, random(t), id)
		})
	}
}

const anyTool = `policies: {default: {show_reasoning: true, undeclared_tools: accept}}`

func connected(t *testing.T, yaml string) (*rig.Server, *rig.NATS) {
	t.Helper()
	s := rig.Node(t, yaml)
	nc, err := s.Connect()
	rig.Check(t, err)
	return s, nc
}

// must ends the test on an error, as in must(s.Await(id))(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		rig.Check(t, err)
		return value
	}
}

// deliver sends events in batches of any size, each over NATS or HTTP. The first
// goes over NATS, since HTTP refuses deltas for an id that it has never heard of.
func deliver(t *testing.T, r *rand.Rand, s *rig.Server, nc *rig.NATS, id string, events []string) {
	t.Helper()
	for i, batch := range chop(r, events, 6) {
		if i == 0 || r.IntN(2) == 0 {
			rig.Check(t, nc.Produce(id, batch...))
		} else {
			s.Must(t, "POST", "/v1/generations/"+id+"/events", rig.Lines(batch...))
		}
	}
}

// disorder shuffles events, and repeats some.
func disorder(r *rand.Rand, events []string) []string {
	out := slices.Clone(events)
	for range r.IntN(len(events)) {
		out = append(out, events[r.IntN(len(events))])
	}
	r.Shuffle(len(out), func(i, j int) { out[i], out[j] = out[j], out[i] })
	return out
}

func TestAnySplitShuffleOrRepeatGivesTheSameResult(t *testing.T) {
	t.Parallel()
	s, nc := connected(t, anyTool)
	trials(t, 80, func(t *testing.T, r *rand.Rand, id string) {
		want := newAnswer(r)
		viewer := must(nc.Watch(id))(t)
		deliver(t, r, s, nc, id, disorder(r, want.events(r)))
		want.checkResult(t, must(s.Await(id))(t))
		want.checkDraft(t, must(viewer.End())(t))
	})
}

func TestAnyLostEventPreventsTheCommit(t *testing.T) {
	t.Parallel()
	s, nc := connected(t, anyTool+"\nlimits: {gap_timeout: 150ms, idle_timeout: 300ms}")
	r, answers := random(t), map[string]answer{}
	for i := range 60 {
		id, whole := fmt.Sprint("g", i), newAnswer(r)
		events := whole.events(r)
		// Every other trial loses its whole tail, and the others one event.
		if lost := r.IntN(len(events)); i%2 == 0 {
			events = events[:max(lost, 1)]
		} else {
			events = slices.Delete(events, lost, lost+1)
		}
		for _, batch := range chop(r, disorder(r, events), 20) {
			rig.Check(t, nc.Produce(id, batch...))
		}
		answers[id] = whole
	}
	for id, whole := range answers {
		view := must(s.Await(id))(t)
		if ending := view.Get("[state,reason]").Raw; ending != `["incomplete","gap"]` && ending != `["expired","idle"]` {
			t.Errorf("%s lost events, and is %v", id, view)
		}
		if !strings.HasPrefix(whole.text, view.Get("draft.text").Str) {
			t.Errorf("the draft is no beginning of %q: %v", whole.text, view)
		}
	}
	checkNothingCommitted(t, s)
}

func checkNothingCommitted(t *testing.T, s *rig.Server) {
	t.Helper()
	if feed := s.Must(t, "GET", "/v1/committed", ""); feed.Get("records").Raw != "[]" {
		t.Errorf("something was committed: %v", feed)
	}
}

func TestAnyViewerWhoDropsAndResumesEndsWithTheSameDraft(t *testing.T) {
	t.Parallel()
	s, nc := connected(t, anyTool)
	trials(t, 24, func(t *testing.T, r *rand.Rand, id string) {
		want := newAnswer(r)
		events := want.events(r)
		rig.Check(t, nc.Produce(id, events[0]))
		viewers := []*rig.Viewer{must(s.Watch(id))(t), must(s.Watch(id))(t), must(nc.Watch(id))(t), must(nc.Watch(id))(t)}
		for _, batch := range chop(r, events[1:], 4) {
			rig.Check(t, nc.Produce(id, batch...))
			if viewer := viewers[r.IntN(len(viewers))]; r.IntN(2) == 0 {
				viewer.Drop()
			} else {
				rig.Check(t, viewer.Resume())
			}
		}
		for _, viewer := range viewers {
			if viewer.Seen().Closed {
				rig.Check(t, viewer.Resume())
			}
			want.checkDraft(t, must(viewer.End())(t))
		}
	})
}

func TestAnyCursorResumesAnOpenOrAFinishedDraft(t *testing.T) {
	t.Parallel()
	s, nc := connected(t, "")
	text := phrase(random(t), 12)
	events := rig.Answer("{}", text)
	for _, step := range [][]string{events[:2], events[2:]} {
		state := s.Must(t, "POST", "/v1/generations/g1/events", rig.Lines(step...)).Get("state").Str
		for cursor := range text {
			had := rig.Seen{Cursor: cursor, Text: text[:cursor]}
			for _, viewer := range []*rig.Viewer{must(s.WatchPath("/v1/generations/g1/draft", had))(t), must(nc.WatchFrom("g1", had))(t)} {
				seen := must(viewer.Wait(func(seen rig.Seen) bool { return seen.State == state }))(t)
				viewer.Drop()
				if seen.Text != text || !strings.Contains(seen.Frames[0], fmt.Sprintf(`"from":%d,`, cursor)) {
					t.Errorf("from %d of the %s draft %q came %q", cursor, state, text, seen.Frames)
				}
			}
		}
	}
}

func TestAnyRaceOfCancelAndCommitHasOneWinnerForAll(t *testing.T) {
	t.Parallel()
	s, nc := connected(t, "")
	var mu sync.Mutex
	winners := map[string]string{}
	t.Run("races", func(t *testing.T) {
		trials(t, 60, func(t *testing.T, r *rand.Rand, id string) {
			winner := race(t, r, s, nc, id)
			mu.Lock()
			defer mu.Unlock()
			winners[id] = winner
		})
	})
	decisions := readLedger(t, s)
	count := map[string]int{}
	for id, winner := range winners {
		if count[winner]++; decisions[id].state != winner {
			t.Errorf("everyone saw %s %s, but the ledger has %q", id, winner, decisions[id].state)
		}
	}
	checkFeed(t, s, decisions)
	t.Log("winners:", count)
}

// race ends a generation and cancels it at about the same time, and returns the
// state that both requests, both kinds of viewer and a later read agree on.
func race(t *testing.T, r *rand.Rand, s *rig.Server, nc *rig.NATS, id string) string {
	path, events := "/v1/generations/"+id, rig.Answer("{}", "Ready. ")
	s.Must(t, "POST", path+"/events", rig.Lines(events[:2]...))
	viewers := []*rig.Viewer{must(s.Watch(id))(t), must(nc.Watch(id))(t)}

	var racers sync.WaitGroup
	var replies [3]rig.Reply
	var errs [3]error
	for i, request := range [][2]string{{"/events", events[2]}, {"/cancel", ""}, {"/cancel", ""}} {
		handicap := time.Duration(r.IntN(1000)) * time.Microsecond
		racers.Go(func() {
			time.Sleep(handicap)
			replies[i], errs[i] = s.Call("POST", path+request[0], request[1])
		})
	}
	racers.Wait()
	rig.Check(t, errors.Join(errs[:]...))

	winner := s.Must(t, "GET", path, "").Get("state").Str
	if winner != "committed" && winner != "cancelled" {
		t.Fatalf("the race ended as %s", winner)
	}
	for _, reply := range replies {
		if reply.Get("state").Str != winner || reply.Get("result").Exists() != (winner == "committed") {
			t.Errorf("it is %s, but a racer was told %v", winner, reply)
		}
	}
	for _, viewer := range viewers {
		if seen := must(viewer.End())(t); seen.State != winner {
			t.Errorf("it is %s, but a viewer was told %s", winner, seen.State)
		}
	}
	return winner
}
