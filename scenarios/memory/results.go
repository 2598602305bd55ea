package memory

import (
	"context"
	"sync"

	"github.com/draftgate/draftgate/domain"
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

// Await implements engine.Results. During a Lag it waits even for old records.
func (r *Results) Await(ctx context.Context, seq uint64) error {
	if err := r.Ledger.last.Wait(ctx, seq); err != nil {
		return err
	}
	return r.gate.pass(ctx)
}
