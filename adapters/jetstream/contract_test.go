package jetstream_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/projections/results"
	"github.com/draftgate/draftgate/scenarios/memory"
)

type ports struct {
	ledger interface {
		journal.Ledger
		results.Source
	}
	inbox  engine.Inbox
	frames drafts.Log
}

// contract holds JetStream and its stand-in to the same test.
func contract(t *testing.T, test func(*testing.T, ports)) {
	t.Run("memory", func(t *testing.T) {
		test(t, ports{&memory.Ledger{MaxRecord: 31 << 20}, new(memory.Inbox), new(memory.Frames)})
	})
	t.Run("jetstream", func(t *testing.T) {
		s, _ := start(t, t.TempDir(), domain.DefaultLimits())
		test(t, ports{s.Ledger, s.Inbox, s.Frames})
	})
}

// start runs a server that has no socket.
func start(t *testing.T, dir string, limits domain.Limits) (streams *jetstream.Streams, stop func()) {
	server, err := jetstream.StartServer(jetstream.ServerConfig{Dir: dir, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(server.Close)
	nc, err := server.Dial()
	must(t, err)
	t.Cleanup(nc.Close)
	streams, err = jetstream.Setup(t.Context(), nc, limits, time.Hour)
	must(t, err)
	return streams, func() { nc.Close(); server.Close() }
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func key(id string) domain.Key { return domain.Key{Workspace: "w", ID: id} }

func header(t ledger.Type, id string) ledger.Header {
	return ledger.Header{Type: t, Workspace: "w", Generation: id}
}

func expectEntries(t *testing.T, entries []ledger.Entry, want string) {
	t.Helper()
	var got []string
	for _, e := range entries {
		got = append(got, fmt.Sprint(e.Seq, ":", string(e.Data)))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got the records %q, want %q", got, want)
	}
}

func TestTheLedgerAppendsOnlyToTheEndOfAChain(t *testing.T) {
	contract(t, func(t *testing.T, p ports) {
		policy := ledger.Header{Type: ledger.Policy, PolicyVersion: "g"}
		for i, c := range []struct {
			header      ledger.Header
			after, want uint64 // want is 0 for a conflict
		}{
			{header(ledger.Opened, "g"), 1, 0},
			{header(ledger.Opened, "g"), 0, 1},
			{header(ledger.Opened, "g"), 0, 0},
			{ledger.Header{Type: ledger.Opened, Workspace: "other", Generation: "g"}, 0, 2},
			{policy, 0, 3},
			{policy, 0, 0},
			{header(ledger.Committed, "g"), 3, 0},
			{header(ledger.Committed, "g"), 1, 4},
			{header(ledger.Ended, "g"), 1, 0},
		} {
			seq, err := p.ledger.Append(t.Context(), c.header, []byte(c.header.Type), c.after)
			if seq != c.want || errors.Is(err, journal.ErrConflict) != (c.want == 0) {
				t.Fatalf("write %d gave %d, %v", i, seq, err)
			}
		}
		for want, h := range map[string]ledger.Header{"1:opened 4:committed": header("", "g"), "3:policy": policy, "": header("", "none")} {
			entries, err := p.ledger.Load(t.Context(), h)
			must(t, err)
			expectEntries(t, entries, want)
		}
		if _, err := p.ledger.Append(t.Context(), header(ledger.Opened, "big"), make([]byte, 32<<20), 0); !errors.Is(err, journal.ErrTooLarge) {
			t.Errorf("a huge record gave %v", err)
		}
	})
}

func TestRacingWritesHaveOneWinner(t *testing.T) {
	contract(t, func(t *testing.T, p ports) {
		for round := range 30 {
			id := fmt.Sprint("g", round)
			opened, err := p.ledger.Append(t.Context(), header(ledger.Opened, id), []byte("opened"), 0)
			must(t, err)
			var race sync.WaitGroup
			won := make(chan ledger.Type, 4)
			for _, decision := range []ledger.Type{ledger.Committed, ledger.Ended, ledger.Ended, ledger.Committed} {
				race.Go(func() {
					if _, err := p.ledger.Append(t.Context(), header(decision, id), []byte(decision), opened); err == nil {
						won <- decision
					} else if !errors.Is(err, journal.ErrConflict) {
						t.Error(err)
					}
				})
			}
			if race.Wait(); len(won) != 1 {
				t.Fatalf("%d writes won", len(won))
			}
			entries, err := p.ledger.Load(t.Context(), header("", id))
			must(t, err)
			expectEntries(t, entries, fmt.Sprintf("%d:opened %d:%s", opened, opened+1, <-won))
		}
	})
}

func TestTheLedgerIsReadAndFollowedInOrder(t *testing.T) {
	contract(t, func(t *testing.T, p ports) {
		write := func(id string) error {
			_, err := p.ledger.Append(t.Context(), header(ledger.Opened, id), []byte(id), 0)
			return err
		}
		must(t, errors.Join(write("a"), write("b")))
		for from, want := range map[uint64]string{1: "1:a 2:b", 2: "2:b", 3: "", 9: ""} {
			var got []ledger.Entry
			must(t, p.ledger.Read(t.Context(), from, func(e ledger.Entry) error { got = append(got, e); return nil }))
			expectEntries(t, got, want)
		}
		var got []ledger.Entry
		enough := errors.New("enough")
		err := p.ledger.Follow(t.Context(), 2, func(e ledger.Entry) error {
			if got = append(got, e); e.Seq == 2 {
				return write("c")
			}
			return enough
		})
		expectEntries(t, got, "2:b 3:c")
		if last, _ := p.ledger.Last(t.Context()); last != 3 || !errors.Is(err, enough) {
			t.Errorf("the last is %d, and Follow gave %v", last, err)
		}
	})
}

func TestTheInboxKeepsItsOrderAndPositionsWhenTrimmed(t *testing.T) {
	contract(t, func(t *testing.T, p ports) {
		add := func(want uint64) {
			if pos, err := p.inbox.Append(t.Context(), key(fmt.Sprint("g", want)), fmt.Append(nil, want)); err != nil || pos != want {
				t.Errorf("message %d gave %d, %v", want, pos, err)
			}
		}
		trim := func(pos, wantLast uint64) {
			must(t, p.inbox.Trim(t.Context(), pos))
			if last, err := p.inbox.Last(t.Context()); err != nil || last != wantLast {
				t.Errorf("trimmed to %d, the last is %d, %v", pos, last, err)
			}
		}
		trim(1, 0)
		add(1)
		add(2)
		trim(0, 2)
		trim(1, 2)
		trim(2, 2)

		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		var got []string
		must(t, p.inbox.Follow(ctx, func(m engine.Message) {
			got = append(got, fmt.Sprint(m.Pos, m.Key, string(m.Data), time.Since(m.At).Abs() < time.Hour))
			if m.Pos == 2 {
				trim(3, 0)
				add(3)
			} else {
				stop()
			}
		}))
		if want := []string{"2 {w g2}2true", "3 {w g3}3true"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestTheShelfKeepsWhatATrimTakes(t *testing.T) {
	for _, others := range []int{0, 300} { // few generations are read by subject, and many not
		contract(t, func(t *testing.T, p ports) {
			keys := map[domain.Key]bool{key("a"): true, key("b"): true}
			for i := range others {
				keys[key(fmt.Sprint("g", i))] = true
			}
			for i, id := range strings.Split("aXbaXaba", "") {
				_, err := p.inbox.Append(t.Context(), key(id), fmt.Appendf(nil, "%d\n%200000s", i+1, ""))
				must(t, err)
			}
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			times := map[byte]time.Time{}
			must(t, p.inbox.Follow(ctx, func(m engine.Message) {
				if times[m.Data[0]] = m.At; m.Pos == 8 {
					stop()
				}
			}))
			expect := func(a, b string) {
				t.Helper()
				got := map[string]string{"a": "", "b": ""}
				must(t, p.inbox.Shelved(t.Context(), func(m engine.Message) {
					if got[m.Key.ID] += string(m.Data[:1]); len(m.Data) != 200002 || !m.At.Equal(times[m.Data[0]]) {
						t.Errorf("message %c has %d bytes and the time %v", m.Data[0], len(m.Data), m.At)
					}
				}))
				if len(got) != 2 || got["a"] != a || got["b"] != b {
					t.Errorf("the shelf has %q, want %q and %q", got, a, b)
				}
			}
			for _, pos := range []uint64{7, 8} {
				must(t, p.inbox.Shelve(t.Context(), pos, keys))
				must(t, p.inbox.Trim(t.Context(), pos))
			}
			expect("146", "37")
			if size, err := p.inbox.Size(t.Context()); err != nil || size/100_000 != 2 {
				t.Errorf("the inbox has %d bytes, %v", size, err)
			}
			must(t, p.inbox.Release(t.Context(), map[domain.Key]bool{key("b"): true}))
			expect("", "37")
		})
	}
}

func TestALongDraftIsReadBackWhole(t *testing.T) {
	contract(t, func(t *testing.T, p ports) {
		for id, shape := range map[string]struct{ frames, size int }{
			"none": {0, 0}, "one": {1, 1}, "batch": {4096, 1}, "many": {9000, 600}, "large": {20, 600 << 10},
		} {
			frame := func(i int) []byte { return fmt.Appendf(nil, "%0*d", shape.size, i) }
			for i := range shape.frames {
				if i == shape.frames-1 {
					must(t, p.frames.AppendLast(t.Context(), key(id), frame(i)))
					continue
				}
				must(t, p.frames.Append(key(id), frame(i)))
				if i%100 == 0 {
					must(t, p.frames.Append(key("other"), []byte("other")))
				}
			}
			read, wrong := 0, 0
			must(t, p.frames.Read(t.Context(), key(id), func(data []byte) {
				if !slices.Equal(data, frame(read)) {
					wrong++
				}
				read++
			}))
			if read != shape.frames || wrong > 0 {
				t.Errorf("%s: read %d frames of %d, and %d were wrong", id, read, shape.frames, wrong)
			}
		}
	})
}
