package simulator

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/scenarios/memory"
)

// How the nodes of a run stand to each other.
const (
	alone = "one node"
	// strangers each believe that they are alone. Only the ledger keeps them apart.
	strangers = "two nodes that know nothing of each other"
	cluster   = "a cluster of two"
)

// Node implements engine.Cluster.
func (p *process) Node() string { return p.id }

// Join implements engine.Cluster.
func (p *process) Join(e *engine.Engine) error {
	go p.projection.follow(e)
	return nil
}

// Beat implements engine.Cluster. A node that is cut off can still write and call.
func (p *process) Beat(context.Context) ([]string, error) {
	w := p.w
	w.mu.Lock()
	defer w.mu.Unlock()
	if p.alive.Err() != nil || time.Now().Before(p.cutOff) {
		return nil, memory.ErrInjected
	}
	maps.DeleteFunc(w.leases, func(_ string, ends time.Time) bool { return time.Now().After(ends) })
	w.leases[p.id] = time.Now().Add(engine.LeaseFor)
	return slices.Sorted(maps.Keys(w.leases)), nil
}

// Leave implements engine.Cluster.
func (p *process) Leave(context.Context) {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	if p.alive.Err() == nil {
		delete(p.w.leases, p.id)
	}
}

// Ask implements engine.Cluster.
func (p *process) Ask(ctx context.Context, id string, q engine.Question) (engine.Answer, error) {
	for _, n := range p.w.nodes {
		if other := n.serving.Load(); other != nil && other.id == id && other.alive.Err() == nil && p.alive.Err() == nil {
			if answer := other.engine.Answer(ctx, q); other.alive.Err() == nil {
				return answer, nil
			}
		}
	}
	return engine.Answer{}, memory.ErrInjected
}

// hearing is a projection that hands each record to its engine.
type hearing struct {
	*memory.Results
	alive context.Context
	heard work.Watermark
}

func (h *hearing) Sync(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.alive, cancel)()
	return h.heard.Wait(ctx, uint64(len(h.Ledger.Entries())))
}

func (h *hearing) follow(e *engine.Engine) {
	_ = h.Ledger.Follow(h.alive, h.heard.At()+1, func(entry ledger.Entry) error { // until the process ends
		header, _, err := ledger.ReadHeader(entry.Data)
		if err == nil {
			err = h.Await(h.alive, entry.Seq)
		}
		if err == nil {
			e.Hear(header, entry)
			h.heard.Rise(entry.Seq)
		}
		return err
	})
}
