package results

import (
	"cmp"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
)

// Tally sums up some generations. One that is not decided counts only in Generations.
type Tally struct {
	Since       time.Time `json:"since"`
	Generations int       `json:"generations"`
	// FirstFragment runs from the opening to the first delta, and Commit to the commit.
	FirstFragment Spread `json:"first_fragment"`
	Commit        Spread `json:"commit"`
	// Outcomes has the commonest first.
	Outcomes []Outcome `json:"outcomes"`
}

// Spread describes durations, in milliseconds. Its percentiles are by nearest rank.
type Spread struct {
	Count int     `json:"count"`
	P50   float64 `json:"p50_ms"`
	P95   float64 `json:"p95_ms"`
}

// Outcome counts the generations that were decided in one way. Committed includes executed.
type Outcome struct {
	State  generation.Phase `json:"state"`
	Reason domain.Reason    `json:"reason,omitzero"`
	Count  int              `json:"count"`
}

// history is a generation's transitions, of which there is at least one.
type history []generation.Transition

func tally(since time.Time, histories []history) Tally {
	t := Tally{
		Since: since, Generations: len(histories),
		FirstFragment: timeTo(generation.Buffered, histories), Commit: timeTo(generation.Committed, histories),
	}
	counts := map[Outcome]int{}
	for _, h := range histories {
		if last := h[len(h)-1]; last.State.Decided() {
			counts[Outcome{State: last.State, Reason: last.Reason}]++
		}
	}
	for outcome, count := range counts {
		outcome.Count = count
		t.Outcomes = append(t.Outcomes, outcome)
	}
	slices.SortFunc(t.Outcomes, func(a, b Outcome) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.State, b.State), cmp.Compare(a.Reason, b.Reason))
	})
	return t
}

func timeTo(phase generation.Phase, histories []history) Spread {
	var took []time.Duration
	for _, h := range histories {
		if i := slices.IndexFunc(h, func(step generation.Transition) bool { return step.State == phase }); i >= 0 {
			took = append(took, max(h[i].At.Sub(h[0].At), 0))
		}
	}
	if len(took) == 0 {
		return Spread{}
	}
	slices.Sort(took)
	percentile := func(p int) float64 { return float64(took[(len(took)*p-1)/100].Microseconds()) / 1000 }
	return Spread{Count: len(took), P50: percentile(50), P95: percentile(95)}
}
