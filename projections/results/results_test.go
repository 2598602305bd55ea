package results_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/projections/results"
	"github.com/draftgate/draftgate/scenarios/memory"
)

var (
	quiet = slog.New(slog.DiscardHandler)
	noon  = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	// Each name is the start of the next, to catch a prefix taken for a whole.
	workspaces = []string{"w", "w2"}
	labels     = []string{"", "a", "a\x00b"}
	commit     = generation.Commit{
		At: noon, Output: generation.Result{Text: "Hi."},
		Progress: generation.Progress{Steps: []generation.Transition{{State: generation.Assembled}}},
	}
)

// world is a ledger, and beside it what a projection must say of it.
type world struct {
	*testing.T
	random *rand.Rand
	ledger memory.Ledger
	// states is in order of their first records.
	states []generation.State
	path   string
}

func newWorld(t *testing.T, seed uint64, steps int) *world {
	w := &world{T: t, random: rand.New(rand.NewPCG(seed, 0)), path: filepath.Join(t.TempDir(), "projections.db")}
	w.advance(steps)
	return w
}

func pick[T any](w *world, from ...T) T { return from[w.random.IntN(len(from))] }

func (w *world) moment() time.Time { return noon.Add(time.Duration(w.random.IntN(10)) * time.Second) }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) advance(steps int) {
	for range steps {
		if len(w.states) == 0 || w.random.IntN(2) == 0 {
			w.begin(pick(w, workspaces...))
			continue
		}
		cancel := generation.End{At: noon, Ending: generation.Ending{Phase: generation.Cancelled}}
		w.decide(w.random.IntN(len(w.states)), pick[generation.Command](w, commit, cancel, generation.Attach{At: noon}))
	}
}

func (w *world) begin(workspace string) int {
	i := len(w.states)
	w.states = append(w.states, generation.State{Key: domain.Key{Workspace: workspace, ID: fmt.Sprint("g", i)}})
	w.decide(i, generation.Open{At: w.moment(), Fields: event.Open{
		Session: pick(w, labels...), Principal: pick(w, labels...), Operation: pick(w, labels...),
	}})
	return i
}

func (w *world) decide(i int, c generation.Command) {
	r, err := generation.Decide(w.states[i], c)
	if w.must(err); r == nil {
		return
	}
	data, err := r.Seal(ledger.Salt{})
	w.must(err)
	r.Seq, err = w.ledger.Append(w.Context(), r.Header, data, w.states[i].Tip.Seq)
	w.must(err)
	w.states[i] = generation.Evolve(w.states[i], *r)
}

func (w *world) open() *results.Store {
	w.Helper()
	s, err := results.Open(w.Context(), w.path, &w.ledger, quiet)
	w.must(err)
	return s
}

// list answers a query the naive way.
func (w *world) list(q results.Query) (ids []string) {
	fits := func(want, got string) bool { return want == "" || want == got }
	states := slices.Clone(w.states)
	slices.SortStableFunc(states, func(a, b generation.State) int { return a.OpenedAt().Compare(b.OpenedAt()) })
	for _, s := range slices.Backward(states) {
		if s.Key.Workspace == q.Workspace && fits(string(q.State), string(s.Phase())) &&
			fits(q.Session, s.Open.Session) && fits(q.Principal, s.Open.Principal) && fits(q.Operation, s.Open.Operation) &&
			!s.OpenedAt().Before(q.Since) && (q.Until.IsZero() || s.OpenedAt().Before(q.Until)) {
			ids = append(ids, s.Key.ID)
		}
	}
	return ids
}

func (w *world) checkList(s *results.Store, q results.Query) error {
	var got []string
	for more := true; more; more = q.After != "" {
		page, next, err := s.List(w.Context(), q, s.State)
		if err != nil {
			return err
		} else if len(page) > q.Limit {
			return fmt.Errorf("%+v gave a page of %d", q, len(page))
		}
		for _, v := range page {
			got = append(got, v.ID)
		}
		q.After = next
	}
	if want := w.list(q); !slices.Equal(got, want) {
		return fmt.Errorf("the list has %v, want %v for %+v", got, want, q)
	}
	return nil
}

func (w *world) checkFeed(s *results.Store, workspace string) error {
	var got, want []ledger.Entry
	for _, e := range w.ledger.Entries() {
		if h, _, _ := ledger.ReadHeader(e.Data); h.Type == ledger.Committed && h.Workspace == workspace {
			want = append(want, e)
		}
	}
	for after := uint64(0); ; {
		page, err := s.Committed(w.Context(), workspace, after, 7, 0)
		if err != nil {
			return err
		} else if len(page) == 0 {
			break
		}
		got, after = append(got, page...), page[len(page)-1].Seq
	}
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("the feed of %s has %d records, want %d others", workspace, len(got), len(want))
	}
	return nil
}

// check returns the first error or wrong answer of the store.
func (w *world) check(s *results.Store) error {
	for _, workspace := range workspaces {
		if err := w.checkFeed(s, workspace); err != nil {
			return err
		}
		if err := w.checkList(s, results.Query{Page: results.Page{Workspace: workspace, Limit: 1000}}); err != nil {
			return err
		}
	}
	open := 0
	for _, want := range w.states {
		if got, err := s.State(want.Key); err != nil {
			return err
		} else if got.Tip != want.Tip || got.Phase() != want.Phase() {
			return fmt.Errorf("%v is %s, want %s", want.Key, got.Phase(), want.Phase())
		}
		if !want.Phase().Decided() {
			open++
		}
	}
	undecided, err := s.Undecided()
	if err == nil && len(undecided) != open {
		return fmt.Errorf("%d are undecided, want %d", len(undecided), open)
	}
	return err
}

func TestListingAgreesWithANaiveModel(t *testing.T) {
	for seed := range uint64(4) {
		w := newWorld(t, seed, 0)
		s := w.open()
		for range 4 {
			w.advance(100) // the reads that follow must see these at once
			for range 60 {
				q := results.Query{
					Page: results.Page{
						Workspace: pick(w, "a", "w", "w", "w2", "w2", "z"), Limit: 1 + w.random.IntN(9),
						Since: pick(w, time.Time{}, w.moment()), Until: pick(w, time.Time{}, w.moment()),
					},
					State:   pick(w, "", "", generation.Received, generation.Buffered, generation.Committed, generation.Cancelled),
					Session: pick(w, labels...), Principal: pick(w, "", "", "a"), Operation: pick(w, "", "", "a"),
				}
				if err := w.checkList(s, q); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
		}
		w.must(w.check(s))
		w.must(s.Close())
	}
}

func TestTheFileContinuesFromItsPositionOrIsRebuilt(t *testing.T) {
	w := newWorld(t, 1, 0)
	for round := range 4 {
		if round == 3 {
			w.must(results.Remove(w.path))
		}
		s := w.open()
		if got := s.Position(); got != uint64(len(w.ledger.Entries())) {
			t.Errorf("round %d: the position is %d", round, got)
		}
		w.must(w.check(s))
		w.advance(10)
		w.must(s.Close())
		w.advance(30)
	}
}

func TestTheFeedWaitsForTheNextCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 1, 0)
		s := w.open()
		defer s.Close()
		go func() {
			for _, workspace := range []string{"w2", "w"} {
				time.Sleep(time.Second)
				w.decide(w.begin(workspace), commit)
			}
		}()
		began := time.Now()
		if page, err := s.Committed(t.Context(), "w", 0, 10, time.Minute); err != nil || len(page) != 1 || time.Since(began) != 2*time.Second {
			t.Errorf("got %d records after %v: %v", len(page), time.Since(began), err)
		}
		if page, err := s.Committed(t.Context(), "w", 4, 10, time.Minute); err != nil || len(page) != 0 {
			t.Errorf("at the end, got %d records: %v", len(page), err)
		}
		if _, err := s.Committed(t.Context(), "w", 5, 10, 0); !domain.Is(err, domain.CodeInvalid) {
			t.Errorf("past the end, got %v", err)
		}
	})
}

func TestAFileThatHasSeenAnotherLedgerIsRefused(t *testing.T) {
	w := newWorld(t, 1, 30)
	w.must(w.open().Close())
	for _, steps := range []int{0, 5, 100} {
		_, err := results.Open(t.Context(), w.path, &newWorld(t, 2, steps).ledger, quiet)
		if err == nil || !strings.Contains(err.Error(), "lost or replaced") {
			t.Errorf("a ledger of %d steps gave %v", steps, err)
		}
	}
}

func TestADamagedLastRecordDoesNotStopLaterStarts(t *testing.T) {
	w := newWorld(t, 1, 10)
	broken := bytes.TrimSuffix(w.ledger.Entries()[0].Data, []byte("}"))
	_, err := w.ledger.Append(t.Context(), ledger.Header{Generation: "broken"}, broken, 0)
	w.must(err)
	for range 2 {
		s := w.open()
		w.must(w.check(s))
		w.must(s.Close())
	}
}
