package simulator_test

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/engine/dispatch"
	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/scenarios/simulator"
)

// careless appends whatever the chain's last record is.
type careless struct{ journal.Ledger }

func (l careless) Append(ctx context.Context, h ledger.Header, data []byte, after uint64) (uint64, error) {
	if chain, _ := l.Load(ctx, h); h.Type == ledger.Action && len(chain) > 0 {
		after = chain[len(chain)-1].Seq
	}
	return l.Ledger.Append(ctx, h, data, after)
}

// unsynced acknowledges a dispatch from a buffer, and crashes at the next write.
type unsynced struct {
	journal.Ledger
	crash    func()
	spent    *atomic.Bool
	buffered atomic.Bool
}

func (l *unsynced) Append(ctx context.Context, h ledger.Header, data []byte, after uint64) (uint64, error) {
	if l.buffered.Load() {
		l.crash()
	} else if bytes.Contains(data, []byte(`"state":"dispatched"`)) && !l.spent.Swap(true) {
		l.buffered.Store(true)
		return after + 1, nil
	}
	return l.Ledger.Append(ctx, h, data, after)
}

// resending does what net/http does by default when a connection drops.
type resending struct{ dispatch.Tools }

func (t resending) Call(ctx context.Context, run policy.Run, a action.Action, undoes jsontext.Value) action.Outcome {
	if o := t.Tools.Call(ctx, run, a, undoes); o.Finding != action.Unclear || ctx.Err() != nil {
		return o
	}
	return t.Tools.Call(ctx, run, a, undoes)
}

// hasty takes a call without an answer for one that failed.
type hasty struct{ dispatch.Tools }

func (t hasty) Call(ctx context.Context, run policy.Run, a action.Action, undoes jsontext.Value) action.Outcome {
	o := t.Tools.Call(ctx, run, a, undoes)
	if o.Finding == action.Unclear {
		o.Finding = action.Declined
	}
	return o
}

// forgetful has nothing to resume.
type forgetful struct{ engine.Results }

func (forgetful) Unsettled() ([]action.Ref, []domain.Key, error) { return nil, nil, nil }

// waving shows a waiting action as approved.
type waving struct{ engine.Results }

func (r waving) Register(workspace, name string) (*action.Register, error) {
	g, err := r.Results.Register(workspace, name)
	for id, a := range g.Actions {
		if a.State == action.AwaitingApproval {
			a.State = action.Ready
			g.Actions[id] = a
		}
	}
	return g, err
}

func TestPlantedFaultsAreCaught(t *testing.T) {
	var spent atomic.Bool
	for name, c := range map[string]struct {
		tamper func(*engine.Config, func())
		want   string
	}{
		"a ledger that ignores the expected sequence": {func(c *engine.Config, _ func()) { c.Ledger = careless{c.Ledger} }, simulator.SecondEffect},
		"a ledger that loses a dispatch in a crash": {
			func(c *engine.Config, crash func()) {
				c.Ledger = &unsynced{Ledger: c.Ledger, crash: crash, spent: &spent}
			}, simulator.SecondEffect,
		},
		"a transport that silently resends":           {func(c *engine.Config, _ func()) { c.Tools = resending{c.Tools} }, simulator.SecondEffect},
		"a transport that takes silence for failure":  {func(c *engine.Config, _ func()) { c.Tools = hasty{c.Tools} }, simulator.FalseOutcome},
		"a projection that forgets unsettled actions": {func(c *engine.Config, _ func()) { c.Results = forgetful{c.Results} }, simulator.Stranded},
		"a projection that invents an approval":       {func(c *engine.Config, _ func()) { c.Results = waving{c.Results} }, simulator.Unapproved},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(500) {
				spent.Store(false)
				_, found := play(t, simulator.Options{Seed: seed + 1, Tamper: c.tamper})
				if slices.ContainsFunc(found, func(v simulator.Violation) bool { return v.Promise == c.want }) {
					t.Logf("seed %d shows %v", seed+1, found)
					return
				}
			}
			t.Errorf("no seed shows %s", c.want)
		})
	}
}
