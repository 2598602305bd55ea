package generation_test

import (
	"slices"
	"testing"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/machine"
)

func allowed(from, to generation.Phase) bool {
	return generation.Walk(from, []generation.Transition{{State: to}}) == nil
}

func TestWalkAllowsExactlyWhatTheTableLists(t *testing.T) {
	for _, from := range generation.Phases() {
		for _, to := range generation.Phases() {
			listed := slices.ContainsFunc(generation.Table, func(r machine.Rule[generation.Phase]) bool {
				return r.To == to && slices.Contains(r.From, from)
			})
			if allowed(from, to) != listed {
				t.Errorf("%s to %s: the table says %v", from, to, listed)
			}
		}
	}
}

func TestTheTableKeepsThePromises(t *testing.T) {
	only := map[generation.Phase]generation.Phase{
		generation.Validated: generation.Assembled, generation.Committed: generation.Validated, generation.Executed: generation.Committed,
	}
	for _, rule := range generation.Table {
		for _, from := range rule.From {
			if want, strict := only[rule.To]; strict && from != want || !strict && from.Decided() {
				t.Errorf("%s must not lead to %s", from, rule.To)
			}
		}
	}
}

func TestParsePhase(t *testing.T) {
	if p, err := generation.ParsePhase("expired"); p != generation.Expired || err != nil {
		t.Errorf("got %q, %v", p, err)
	}
	if _, err := generation.ParsePhase("done"); !domain.Is(err, domain.CodeInvalid) {
		t.Errorf("got %v", err)
	}
}
