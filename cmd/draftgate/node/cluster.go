package node

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/projections/results"
)

// Cluster says how to reach an external NATS cluster. Without a URL the server is embedded.
type Cluster struct {
	URL string
}

// connect reaches NATS, and sets up the streams.
func (n *Node) connect(ctx context.Context) (*nats.Conn, *jetstream.Streams, error) {
	nc, err := n.startNATS()
	if err != nil {
		return nil, nil, err
	}
	streams, err := jetstream.Setup(ctx, nc, n.opts.Config.Limits, n.opts.Config.Retention.Drafts)
	return nc, streams, err
}

// startEngine starts the engine, as one of several if there is a cluster.
func (n *Node) startEngine(ctx context.Context, nc *nats.Conn, store *results.Store, hub *drafts.Hub, cfg engine.Config) (*engine.Engine, error) {
	cfg.Results, cfg.Drafts = store, hub
	return engine.Start(ctx, cfg)
}
