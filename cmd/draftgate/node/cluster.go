package node

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/adapters/gateway"
	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/projections/results"
)

// Cluster says how to reach external NATS servers. Without a URL one is embedded.
type Cluster = jetstream.External

// connect reaches NATS, and sets up the streams.
func (n *Node) connect(ctx context.Context) (*nats.Conn, *jetstream.Streams, error) {
	nc, err := n.dial(ctx)
	if err != nil {
		return nil, nil, err
	}
	streams, err := jetstream.Patiently(ctx, nc, func(ctx context.Context) (*jetstream.Streams, error) {
		return jetstream.Setup(ctx, nc, n.opts.Config.Limits, n.opts.Config.Retention.Drafts)
	})
	if err == nil && nc.ConnectedClusterName() != "" && streams.Ledger.Replicas() < 3 {
		n.opts.Log.Warn("the NATS cluster has fewer than three servers, so the ledger is on only one. It gets three replicas at the first start that finds them")
	}
	return nc, streams, err
}

func (n *Node) dial(ctx context.Context) (*nats.Conn, error) {
	if n.opts.Cluster.URL == "" {
		return n.startNATS()
	}
	nc, err := n.opts.Cluster.Dial(n.opts.Log)
	if err != nil {
		return nil, err
	}
	n.onClose(nc.Close)
	n.NATSURL = nc.ConnectedUrlRedacted()
	if err := jetstream.Inspect(ctx, nc, n.opts.Config.Limits, n.opts.Log); err != nil {
		return nil, err
	}
	// A token that one node makes must be good on every other.
	n.dir.Share(func(name, own string) (string, error) {
		return jetstream.Patiently(ctx, nc, func(ctx context.Context) (string, error) { return jetstream.ShareSecret(ctx, nc, name, own) })
	})
	return nc, nil
}

// startEngine starts the engine, as one of several if the servers are external.
func (n *Node) startEngine(ctx context.Context, nc *nats.Conn, store *results.Store, hub *drafts.Hub, cfg engine.Config) (*engine.Engine, error) {
	cfg.Results, cfg.Drafts = store, hub
	if n.opts.Cluster.URL != "" {
		cluster, err := jetstream.Patiently(ctx, nc, func(ctx context.Context) (*jetstream.Cluster, error) { return jetstream.NewCluster(ctx, nc) })
		if err != nil {
			return nil, err
		}
		cluster.Fit = store.Ready
		hub.Mirror(cluster)
		life, end := context.WithCancel(context.Background())
		n.onClose(end)
		defer context.AfterFunc(ctx, end)()
		n.member = &member{Cluster: cluster, life: life, node: n, store: store}
		cfg.Cluster = n.member
	}
	return engine.Start(ctx, cfg)
}

// member also lets a node hear of the records that others write.
type member struct {
	*jetstream.Cluster
	life  context.Context
	node  *Node
	store *results.Store
	// gateway starts after the engine.
	gateway atomic.Pointer[gateway.Gateway]
}

// shareQuotas has the gateway count what keys spend on other nodes.
func (n *Node) shareQuotas(g *gateway.Gateway) {
	if n.member != nil {
		n.member.gateway.Store(g)
	}
}

func (m *member) Join(e *engine.Engine) error {
	m.store.Listen(func(h ledger.Header, entry ledger.Entry) {
		if h.Type == ledger.Catalog {
			m.refreshCatalog()
		}
		if g := m.gateway.Load(); g != nil {
			g.Hear(m.Node(), h, entry)
		}
		e.Hear(h, entry)
	})
	m.refreshCatalog()
	return m.Cluster.Join(e)
}

// refreshCatalog insists, since a revoked key stays good here until it succeeds.
func (m *member) refreshCatalog() {
	for m.life.Err() == nil {
		ctx, cancel := context.WithTimeout(m.life, 5*time.Second)
		err := m.node.catalog.Refresh(ctx)
		if cancel(); err == nil {
			return
		}
		m.node.opts.Log.Warn("keys and saved policies were not refreshed", "error", err)
		time.Sleep(250 * time.Millisecond)
	}
}

// informed has each API request judged by the keys and policies that any node has
// acknowledged. While NATS does not answer, what this node knows has to do.
func (n *Node) informed(next http.Handler) http.Handler {
	if n.member == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/v1") {
			ctx, cancel := context.WithTimeout(r.Context(), time.Second)
			_ = n.member.store.Hear(ctx)
			cancel()
		}
		next.ServeHTTP(w, r)
	})
}
