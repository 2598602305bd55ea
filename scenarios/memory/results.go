package memory

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Results answers from its Ledger, and so is up to date unless told to lag.
type Results struct {
	Ledger *Ledger

	mu      sync.Mutex
	lagging bool
	seen    uint64
	gate    Gate
	// registers keeps what has been folded, so that no record is decoded twice.
	registers sync.Map
}

var _ engine.Results = (*Results)(nil)

// Lag hides the records that are stored from now until CatchUp.
func (r *Results) Lag() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lagging, r.seen = true, r.Ledger.last.At()
	r.gate.Stall()
}

// CatchUp ends a Lag.
func (r *Results) CatchUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lagging = false
	r.gate.Release()
}

func (r *Results) projected(entries []ledger.Entry) []ledger.Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.lagging && len(entries) > 0 && entries[len(entries)-1].Seq > r.seen {
		entries = entries[:len(entries)-1]
	}
	return entries
}

func (r *Results) records(key domain.Key) []ledger.Entry {
	return r.projected(r.Ledger.chain(ledger.Header{Workspace: key.Workspace, Generation: key.ID}))
}

// Has implements engine.Results.
func (r *Results) Has(key domain.Key) (bool, error) { return len(r.records(key)) > 0, nil }

// State implements engine.Results.
func (r *Results) State(key domain.Key) (generation.State, error) {
	entries := r.records(key)
	if len(entries) == 0 {
		return generation.State{}, generation.NotFound(key)
	}
	return generation.Fold(key, entries)
}

// Undecided implements engine.Results, in order of opening.
func (r *Results) Undecided() (states []generation.State, err error) {
	for _, e := range r.projected(r.Ledger.Entries()) {
		h, _, err := ledger.ReadHeader(e.Data)
		if err != nil {
			return nil, err
		}
		if h.Type != ledger.Opened {
			continue
		}
		s, err := r.State(h.Key())
		if err != nil {
			return nil, err
		}
		if !s.Phase().Decided() {
			states = append(states, s)
		}
	}
	return states, nil
}

// Register implements engine.Results.
func (r *Results) Register(workspace, name string) (*action.Register, error) {
	g := action.NewRegister(workspace, name)
	h := g.Header(time.Time{})
	if folded, ok := r.registers.Load(h.Chain()); ok {
		g = folded.(*action.Register).Clone()
	}
	err := g.Fold(r.projected(r.Ledger.chain(h)))
	r.registers.Store(h.Chain(), g.Clone())
	return g, err
}

// Action implements engine.Results.
func (r *Results) Action(ref action.Ref) (action.Action, error) {
	g, err := r.Register(ref.Workspace, action.RegisterOf(ref.ID))
	a, ok := g.Actions[ref.ID]
	if !ok && err == nil {
		err = action.NotFound(ref.ID)
	}
	return a, err
}

// Unsettled implements engine.Results.
func (r *Results) Unsettled() (actions []action.Ref, outbox []domain.Key, err error) {
	for _, e := range r.projected(r.Ledger.Entries()) {
		if ledger.TypeOf(e.Data) != ledger.Committed && ledger.TypeOf(e.Data) != ledger.Action {
			continue
		}
		var rec struct {
			ledger.Header
			Action string             `json:"action"`
			Orders []generation.Order `json:"actions"`
		}
		if err := e.Decode(&rec, &rec.Header); err != nil {
			return nil, nil, err
		}
		if a, err := r.Action(action.Ref{Workspace: rec.Workspace, ID: rec.Action}); err == nil && !a.State.Settled() && !slices.Contains(actions, a.Ref()) {
			actions = append(actions, a.Ref())
		}
		for _, order := range rec.Orders {
			a, _ := r.Action(action.Ref{Workspace: rec.Workspace, ID: order.ID}) // a missing one has no claims
			if _, entered := a.Claim(rec.Generation); !entered {
				outbox = append(outbox, rec.Key())
			}
		}
	}
	return actions, outbox, nil
}

// Sync implements engine.Results.
func (r *Results) Sync(ctx context.Context) error { return r.Await(ctx, r.Ledger.last.At()) }

// Reach implements engine.Results.
func (r *Results) Reach(ctx context.Context, seq uint64) error { return r.Await(ctx, seq) }

// Await implements engine.Results. During a Lag it waits even for old records.
func (r *Results) Await(ctx context.Context, seq uint64) error {
	if err := r.Ledger.last.Wait(ctx, seq); err != nil {
		return err
	}
	return r.gate.pass(ctx)
}
