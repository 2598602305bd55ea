package results_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/projections/results"
)

// holed is a ledger from which some records have been deleted.
type holed struct {
	results.Source
	gone map[uint64]bool
}

func (h holed) Read(ctx context.Context, from uint64, each func(ledger.Entry) error) error {
	return h.Source.Read(ctx, from, func(e ledger.Entry) error {
		if h.gone[e.Seq] {
			return nil
		}
		return each(e)
	})
}

// answers is all that a store says of the workspace w.
func (w *world) answers(s *results.Store) []any {
	page := results.Page{Workspace: "w", Limit: 1000}
	var all []any
	for _, q := range []results.Query{{Page: page}, {Page: page, State: generation.Committed}, {Page: page, State: generation.Received}, {Page: page, Principal: "doomed"}} {
		views, _, err := s.List(w.Context(), q, s.State)
		w.must(err)
		all = append(all, views)
	}
	feed, err := s.Committed(w.Context(), "w", 0, 1000, 0)
	w.must(err)
	matches, _, err := s.Matches(w.Context(), results.MatchQuery{Page: page})
	w.must(err)
	unswept, err := s.Unswept(1000)
	w.must(err)
	older, _, err := s.Older(noon.Add(time.Hour), nil, 1000)
	w.must(err)
	var charged int64
	_, _, err = s.Charges(w.Context(), "web", time.Time{}, func(_ time.Time, tokens int64) { charged += tokens })
	w.must(err)
	return append(all, feed, matches, unswept, older, charged)
}

func TestAFileIsTheSameWhateverItSawOfErasedRecords(t *testing.T) {
	for seed := range uint64(4) {
		w := newWorld(t, seed, 20)
		var doomed []int
		for n := range 10 {
			w.advance(5)
			i := len(w.states)
			w.states, doomed = append(w.states, generation.State{Key: domain.Key{Workspace: "w", ID: fmt.Sprint("d", n)}}), append(doomed, i)
			w.decide(i, generation.Open{At: w.moment(), Fields: event.Open{Principal: "doomed"}, Charge: generation.Charge{Key: "web", Tokens: 100}})
			w.decide(i, generation.Note{At: noon, Matches: []generation.Match{{Rule: "r", Text: "doomed"}}})
			c := commit
			c.Tokens, c.Output.Text = 7, string(bytes.Repeat([]byte("doomed "), 1+w.random.IntN(3000)))
			w.decide(i, c)
		}
		w.must(w.open().Close()) // its position is a record that will be gone

		source := holed{&w.ledger, map[uint64]bool{w.states[doomed[9]].Tip.Seq: true}}
		for _, i := range doomed {
			chain, err := w.ledger.Load(t.Context(), ledger.Header{Workspace: "w", Generation: w.states[i].Key.ID})
			w.must(err)
			r, err := generation.Entomb(chain, func(uint64) bool { return true }, noon, generation.By{})
			w.must(err)
			data, _ := r.Seal(ledger.Salt{})
			_, err = w.ledger.Append(t.Context(), r.Header, data, w.states[i].Tip.Seq)
			w.must(err)
			for _, e := range chain {
				source.gone[e.Seq] = source.gone[e.Seq] || w.random.IntN(3) > 0
			}
		}
		var got [][]any
		for _, rebuild := range []bool{false, false, true, false} {
			if rebuild {
				w.must(results.Remove(w.path))
			}
			s, err := results.Open(t.Context(), w.path, source, quiet)
			w.must(err)
			got = append(got, w.answers(s))
			w.must(s.Close())
			if file, _ := os.ReadFile(w.path); len(file) == 0 || bytes.Contains(file, []byte("doomed")) {
				t.Errorf("seed %d: the file still has the content", seed)
			}
		}
		if slices.ContainsFunc(got, func(other []any) bool { return !reflect.DeepEqual(other, got[0]) }) {
			t.Errorf("seed %d: the answers differ", seed)
		}
		if charged := got[0][len(got[0])-1]; charged != int64(70) {
			t.Errorf("seed %d: %d tokens are charged", seed, charged)
		}
	}
}
