package results_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/projections/results"
	"github.com/draftgate/draftgate/scenarios/memory"
)

// paced stores n generations, the i-th opened i seconds after noon. Of each four,
// one stays open, one is cancelled with no delta, and two have their first delta
// after i ms and commit after 10·i ms.
func paced(tb testing.TB, n int) *results.Store {
	tb.Helper()
	must := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	var stored memory.Ledger
	for i := range n {
		at, ms := noon.Add(time.Duration(i)*time.Second), time.Duration(i)*time.Millisecond
		commands := []generation.Command{generation.Open{At: at}}
		if i%4 == 1 {
			commands = append(commands, generation.End{At: at, Ending: generation.Ending{Phase: generation.Cancelled, Fault: domain.Fault{Reason: "requested"}}})
		} else if i%4 > 1 {
			steps := []generation.Transition{{State: generation.Buffered, At: at.Add(ms)}, {State: generation.Assembled, At: at.Add(10 * ms)}}
			commands = append(commands, generation.Commit{At: at.Add(10 * ms), Output: generation.Result{Text: fmt.Sprintf("%1000d", i)}, Progress: generation.Progress{Steps: steps}})
		}
		s := generation.State{Key: domain.Key{Workspace: "w", ID: fmt.Sprint("g", i)}}
		for _, c := range commands {
			r, err := generation.Decide(s, c)
			must(err)
			data, err := r.Seal(ledger.Salt{})
			must(err)
			r.Seq, err = stored.Append(tb.Context(), r.Header, data, s.Tip.Seq)
			must(err)
			s = generation.Evolve(s, *r)
		}
	}
	store, err := results.Open(tb.Context(), filepath.Join(tb.TempDir(), "projections.db"), &stored, quiet)
	must(err)
	tb.Cleanup(func() { must(store.Close()) })
	return store
}

func TestOverview(t *testing.T) {
	store := paced(t, 1200)
	overview := func(workspace string, from, to time.Duration) results.Overview {
		o, err := store.Overview(t.Context(), workspace, noon.Add(from*time.Second), noon.Add(to*time.Second))
		if err != nil {
			t.Fatal(err)
		}
		return o
	}

	// Those that commit are 62, 63, 66, 67, … 118, 119.
	o := overview("w", 60, 120)
	want := results.Tally{
		Since: noon.Add(time.Minute), Generations: 60,
		FirstFragment: results.Spread{Count: 30, P50: 90, P95: 118}, Commit: results.Spread{Count: 30, P50: 900, P95: 1180},
		Outcomes: []results.Outcome{{State: generation.Committed, Count: 30}, {State: generation.Cancelled, Reason: "requested", Count: 15}},
	}
	if o.Partial || !reflect.DeepEqual(o.Tally, want) {
		t.Errorf("got %+v, want %+v", o.Tally, want)
	}
	for i, slice := range o.Slices {
		if slice.Generations != 2 || slice.Commit.Count != i%2*2 {
			t.Errorf("slice %d is %+v", i, slice)
		}
	}

	if o = overview("w", 0, 1200); !o.Partial || o.Generations != 1000 || !o.Since.Equal(noon.Add(200*time.Second)) {
		t.Errorf("too many: %v, %+v", o.Partial, o.Tally)
	}
	if o = overview("w", 200, 1200); o.Partial {
		t.Error("exactly the most is called partial")
	}
	if o = overview("w2", 0, 1200); o.Generations != 0 {
		t.Errorf("another workspace sees %+v", o.Tally)
	}
}

func BenchmarkOverviewOf100000(b *testing.B) {
	store := paced(b, 100_000)
	for b.Loop() {
		if _, err := store.Overview(b.Context(), "w", noon, noon.Add(168*time.Hour)); err != nil {
			b.Fatal(err)
		}
	}
}
