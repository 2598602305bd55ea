package results_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/projections/results"
	"github.com/draftgate/draftgate/scenarios/memory"
)

// BenchmarkRebuild projects 100,000 committed generations of 500 bytes, with 20,000
// sessions and 2,000 principals, of which 50 are open at a time.
func BenchmarkRebuild(b *testing.B) {
	const n, open = 100_000, 50
	var source memory.Ledger
	states := make([]generation.State, n)
	decide := func(i int, c generation.Command) {
		r, err := generation.Decide(states[i], c)
		if err != nil {
			b.Fatal(err)
		}
		data, _ := r.Seal(ledger.Salt{})
		if r.Seq, err = source.Append(b.Context(), r.Header, data, states[i].Tip.Seq); err != nil {
			b.Fatal(err)
		}
		states[i] = generation.Evolve(states[i], *r)
	}
	for i := range n + open {
		at := noon.Add(time.Duration(i) * time.Millisecond)
		if i < n {
			states[i].Key = domain.Key{Workspace: "default", ID: fmt.Sprintf("0190b5a2-7c3e-7000-8000-%012x", i)}
			decide(i, generation.Open{At: at, PolicyVersion: "0123456789abcdef", Fields: event.Open{
				Policy: "default", Source: "model", Session: fmt.Sprint("s", i/5), Principal: fmt.Sprint("u", i%2000),
			}})
		}
		if i >= open {
			steps := []generation.Transition{{State: generation.Buffered}, {State: generation.Assembled}}
			decide(i-open, generation.Commit{
				At: at, Output: generation.Result{Text: strings.Repeat("word ", 100)}, Progress: generation.Progress{Steps: steps, Draft: draft.Draft{}.Mark()},
			})
		}
	}
	states = nil
	for b.Loop() {
		s, err := results.Open(b.Context(), filepath.Join(b.TempDir(), "projections.db"), &source, quiet)
		if err != nil || s.Position() != 2*n || s.Close() != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "generations/s")
}
