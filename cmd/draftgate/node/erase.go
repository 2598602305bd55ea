package node

import (
	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/engine/erasure"
	"github.com/draftgate/draftgate/projections/results"
)

// eraser runs until the engine closes.
func (n *Node) eraser(eng *engine.Engine, store *results.Store, streams *jetstream.Streams) *erasure.Eraser {
	shredder := jetstream.Shredder{Streams: streams}
	if n.opts.Cluster.URL == "" {
		shredder.Dir = n.opts.Data
	}
	return erasure.Start(eng, store, shredder, n.opts.Config.Retention.Results, n.opts.Log)
}
