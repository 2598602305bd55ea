package erasure

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"

	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// slate is the content of a ledger.Slated record. It has the principal's chains and not
// the principal, since it is kept for ever.
type slate struct {
	Generations []string      `json:"generations,omitempty"`
	Requests    []string      `json:"requests,omitempty"`
	By          generation.By `json:"by,omitzero"`
}

// slateSize keeps a record of the longest ids below a megabyte.
const slateSize = 8 * batchSize

// eraseAll is erase for chains that must all go, even if the request is cut short.
func (x *Eraser) eraseAll(ctx context.Context, workspace string, chains []ledger.Header, by generation.By) error {
	var own []string
	for batch := range slices.Chunk(chains, slateSize) {
		register, s := "slated-"+rand.Text(), slate{By: by}
		for _, chain := range batch {
			if chain.Generation != "" {
				s.Generations = append(s.Generations, chain.Generation)
			} else {
				s.Requests = append(s.Requests, chain.Register)
			}
		}
		own = append(own, register)
		x.attended.Store(register, true)
		defer x.attended.Delete(register)
		if err := x.note(ledger.Slated, workspace, register, s); err != nil {
			return err
		}
	}
	if err := x.index.Sync(ctx); err != nil {
		return err
	}
	err := x.carryOut(ctx, func(register string) bool { return slices.Contains(own, register) })
	// Another node, or an earlier request, may have done the erasing.
	return cmp.Or(err, x.erase(ctx, nil, by))
}

// abandoned reports whether no request to this node is at work on a slate.
func (x *Eraser) abandoned(register string) bool {
	_, attended := x.attended.Load(register)
	return !attended
}

// carryOut erases what is on the slates that are picked. One that is refused in part
// stays for the next time.
func (x *Eraser) carryOut(ctx context.Context, pick func(register string) bool) (refusal error) {
	entries, err := x.index.Slates()
	for _, e := range entries {
		var r struct {
			ledger.Header
			slate
		}
		if err := e.Decode(&r, &r.Header); err != nil || !pick(r.Register) {
			refusal = cmp.Or(refusal, err)
			continue
		}
		err := x.erase(ctx, x.remains(r.Workspace, r.slate), r.By)
		if err == nil {
			err = x.noteSweep(r.Workspace, []uint64{e.Seq})
		}
		refusal = cmp.Or(refusal, err)
	}
	return cmp.Or(err, refusal)
}

// remains lists a slate's chains, but for the generations that have their tombstones.
func (x *Eraser) remains(workspace string, s slate) (chains []ledger.Header) {
	for _, id := range s.Generations {
		chain := ledger.Header{Workspace: workspace, Generation: id}
		if state, err := x.index.State(chain.Key()); err != nil || state.Erased == nil {
			chains = append(chains, chain)
		}
	}
	for _, register := range s.Requests {
		chains = append(chains, ledger.Header{Workspace: workspace, Register: register})
	}
	return chains
}
