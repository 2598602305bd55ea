package results_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/projections/results"
	"github.com/draftgate/draftgate/scenarios/memory"
	"github.com/draftgate/draftgate/scenarios/simulator"
)

// The ledgers are the simulator's, which have retries, reopenings and compensations.
func TestActionsAgreeWithAPlainFold(t *testing.T) {
	met := map[string]bool{}
	for seed := range uint64(30) {
		var played []ledger.Entry
		synctest.Test(t, func(*testing.T) { played = simulator.Run(simulator.Options{Seed: seed + 1}).Ledger })
		w := newWorld(t, seed, 0)
		tips := map[string]uint64{}
		for part := range slices.Chunk(played, 7) {
			for _, e := range part {
				h, _, err := ledger.ReadHeader(e.Data)
				w.must(err)
				tips[h.Chain()], err = w.ledger.Append(t.Context(), h, e.Data, tips[h.Chain()])
				w.must(err)
			}
			s := w.open()
			w.checkActions(s, met)
			s.Close()
		}
	}
	for _, want := range []string{"outbox", "executed", "compensated", "unknown", "awaiting_approval"} {
		if !met[want] {
			t.Errorf("no ledger had anything %s", want)
		}
	}
}

func (w *world) same(what string, got, want any) {
	w.Helper()
	a, err := json.Marshal(got, json.Deterministic(true))
	w.must(err)
	b, err := json.Marshal(want, json.Deterministic(true))
	if w.must(err); string(a) != string(b) {
		w.Fatalf("%s:\n got %s\nwant %s", what, a, b)
	}
}

func setOf[T any](items []T) []string {
	set := map[string]bool{}
	for _, item := range items {
		set[fmt.Sprint(item)] = true
	}
	return slices.Sorted(maps.Keys(set))
}

func (w *world) checkActions(s *results.Store, met map[string]bool) {
	const workspace = domain.DefaultWorkspace
	plain := &memory.Results{Ledger: &w.ledger}
	actions := map[string]action.Action{}
	var committed []generation.State
	for _, e := range w.ledger.Entries() {
		switch h, _, _ := ledger.ReadHeader(e.Data); h.Type {
		case ledger.Action:
			want, err := plain.Register(workspace, h.Register)
			w.must(err)
			if want.Tip.Seq == e.Seq {
				got, err := s.Register(workspace, h.Register)
				w.must(err)
				w.same("the register", got, want)
				maps.Copy(actions, want.Actions)
			}
		case ledger.Committed:
			state, err := plain.State(h.Key())
			w.must(err)
			committed = append(committed, state)
		}
	}

	unsettled, outbox, err := s.Unsettled()
	w.must(err)
	wantUnsettled, wantOutbox, err := plain.Unsettled()
	w.must(err)
	w.same("the unsettled", setOf(unsettled), setOf(wantUnsettled))
	w.same("the outbox", setOf(outbox), setOf(wantOutbox))
	met["outbox"] = met["outbox"] || len(outbox) > 0

	for _, state := range append(action.Machine.States(), "") {
		for _, callID := range []string{"", "call_0_1"} {
			var want []string
			for _, a := range actions {
				called := slices.ContainsFunc(a.Claims, func(c action.Claim) bool { return c.CallID == callID })
				if (state == "" || a.State == state) && (callID == "" || called) {
					want, met[string(state)] = append(want, a.ID), true
				}
			}
			slices.SortFunc(want, func(x, y string) int { return actions[y].CreatedAt.Compare(actions[x].CreatedAt) })
			w.same(fmt.Sprintf("the actions %q with the call %q", state, callID), w.listActions(s, workspace, state, callID), want)
		}
	}
	w.same("another workspace's actions", w.listActions(s, strings.TrimSuffix(workspace, "t"), "", ""), []string{})

	phases, attached := map[generation.Phase][]string{}, map[domain.Key]generation.State{}
	current := func(key domain.Key) (generation.State, error) { return attached[key], nil }
	for _, state := range committed {
		var own []action.Action
		for _, order := range state.Orders {
			if _, entered := actions[order.ID].Claim(state.Key.ID); entered {
				own = append(own, actions[order.ID])
			}
		}
		attached[state.Key] = action.Attach(state, own)
		phase := attached[state.Key].Phase()
		phases[phase], met[string(phase)] = append(phases[phase], state.Key.ID), true
	}
	for _, phase := range []generation.Phase{generation.Committed, generation.Executed} {
		page, _, err := s.List(w.Context(), results.Query{Page: results.Page{Workspace: workspace, Limit: 100}, State: phase}, current)
		w.must(err)
		var got []string
		for _, v := range page {
			got = append(got, v.ID)
		}
		w.same("the generations that are "+string(phase), setOf(got), setOf(phases[phase]))
	}
}

func (w *world) listActions(s *results.Store, workspace string, state action.State, callID string) (ids []string) {
	q := results.ActionQuery{Page: results.Page{Workspace: workspace, Limit: 2}, State: state, CallID: callID}
	for more := true; more; more = q.After != "" {
		page, next, err := s.Actions(w.Context(), q)
		w.must(err)
		for _, a := range page {
			ids = append(ids, a.ID)
		}
		q.After = next
	}
	return ids
}
