// Package node wires the adapters, the projections and the engine into one running
// server. The command line starts it, and so do tests that want the real thing.
package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/catalog"
	"github.com/draftgate/draftgate/adapters/checker"
	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/adapters/console"
	"github.com/draftgate/draftgate/adapters/datadir"
	"github.com/draftgate/draftgate/adapters/httpapi"
	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/adapters/telemetry"
	"github.com/draftgate/draftgate/adapters/webhook"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/engine/erasure"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/projections/results"
	"github.com/draftgate/draftgate/schemas"
)

// Options says how to run a Node.
type Options struct {
	Config config.Config
	// Data is the data folder.
	Data string
	// Listen and NATSListen are hosts and ports. Port 0 picks a free one.
	Listen, NATSListen string
	// TLSCert and TLSKey are PEM files. With them, both addresses speak only TLS.
	TLSCert, TLSKey string
	// Token is the admin key. If empty, the one in the data folder is used or made.
	Token string
	// Heartbeat is the longest silence on a stream. The default is 10 seconds.
	Heartbeat time.Duration
	// Drain is how long Close lets incoming streams run on. The default is 5 seconds.
	Drain   time.Duration
	Cluster Cluster
	// MountDemo, if set, adds the routes of serve --demo.
	MountDemo func(*http.ServeMux)
	Log       *slog.Logger
}

// Node is a running server.
type Node struct {
	// URL and NATSURL are where it listens, and Token is its admin key.
	URL, NATSURL, Token string

	opts    Options
	dir     *datadir.Dir
	keys    *access.Keys
	catalog *catalog.Catalog
	// embedded is nil with an external cluster, and member without one.
	embedded *jetstream.Server
	member   *member
	hooks    *webhook.Client
	signIn   *console.SignIn

	reloading   sync.Mutex
	current     atomic.Pointer[settings]
	certificate atomic.Pointer[tls.Certificate]

	// closers undo the steps of the start, last first.
	closers []func() error
	closed  sync.Once
}

// Start returns once the node has recovered its state and is serving.
func Start(ctx context.Context, opts Options) (*Node, error) {
	opts.Heartbeat, opts.Drain = cmp.Or(opts.Heartbeat, 10*time.Second), cmp.Or(opts.Drain, 5*time.Second)
	n := &Node{opts: opts}
	if err := n.start(ctx); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) start(ctx context.Context) error {
	cfg, log := n.opts.Config, n.opts.Log
	if err := errors.Join(cfg.Missing...); err != nil {
		return err
	}
	if err := n.openData(); err != nil {
		return err
	}
	if err := n.loadCertificate(); err != nil {
		return err
	}
	// Early, so that a port in use is reported before a long recovery.
	listener, err := net.Listen("tcp", n.opts.Listen)
	if err != nil {
		return fmt.Errorf("the HTTP address: %w", err)
	}
	n.onClose(func() { _ = listener.Close() }) // the server may have closed it
	nc, streams, err := n.connect(ctx)
	if err != nil {
		return err
	}
	if err := n.checkRestored(ctx, nc); err != nil {
		return err
	}
	if err := n.openKeys(); err != nil { // only now, since in a cluster they are shared
		return err
	}
	if err := n.openCatalog(ctx, streams.Ledger); err != nil {
		return err
	}
	observer, err := telemetry.New(ctx, log)
	if err != nil {
		return err
	}
	n.onClose(func() { within(lastSpans, observer.Close) })
	store, err := n.openResults(ctx, streams.Ledger)
	if err != nil {
		return err
	}
	hub := drafts.New(streams.Frames, log)
	n.hooks = webhook.NewClient()
	n.onClose(n.hooks.Close)
	n.adopt(cfg)
	checkers := checker.New(n.upstreams)
	n.onClose(checkers.Close)
	measuring, stopMeasuring := context.WithCancel(context.Background())
	n.onClose(stopMeasuring)
	lag, err := httpio.WatchLag(measuring)
	if err != nil {
		return err
	}
	eng, err := n.startEngine(ctx, nc, store, hub, engine.Config{
		Ledger: streams.Ledger, Inbox: streams.Inbox, Observer: observer, Lag: lag,
		Tools: webhook.Tools{Client: n.hooks}, Notifier: notifier{n},
		Checker: checkers, Policies: n.catalog, Limits: cfg.Limits, Log: log,
	})
	if err != nil {
		return err
	}
	n.onClose(func() { within(lastWrites, eng.Close) })
	stopAnswering, err := jetstream.Responder{Engine: eng, Drafts: hub, Log: log, CaughtUp: observer.CaughtUp}.Listen(nc)
	if err != nil {
		return err
	}
	n.onClose(stopAnswering)

	serving, stopServing := context.WithCancel(context.Background())
	api := &httpapi.API{
		Eraser: n.eraser(eng, store, streams),
		Engine: eng, Drafts: hub, Results: store, Ledger: streams.Ledger, Keys: n.keys,
		Metrics: observer.Handler(eng.Stats), Schemas: schemas.Files, Limits: cfg.Limits, Policies: n.catalog,
		Catalog: n.catalog, Origins: n.origins, Reload: n.Reload, Resumed: observer.Resumed,
		Heartbeat: n.opts.Heartbeat, Serving: serving, Log: log,
	}
	if n.embedded != nil {
		api.DialNATS, api.Healthy = n.embedded.Pipe, n.embedded.Healthy
		n.embedded.RefuseEvents(eng.RoomFor)
	}
	defer n.onClose(func() { eng.Drain(); stopServing(); time.AfterFunc(n.opts.Drain, eng.InterruptFeeds) })
	n.offerBackups(api, streams)
	mux := api.Handler()
	if err := errors.Join(n.mountGateway(mux, api), n.mountConsole(mux)); err != nil {
		return err
	}
	n.serveHTTP(listener, &drainer{next: n.informed(api.Guard(mux)), serving: serving})
	n.warnOfPlainText()
	return nil
}

// How long Close waits for the decisions that are under way, and for the collector of spans.
const (
	lastWrites = 10 * time.Second
	lastSpans  = 3 * time.Second
)

func within(limit time.Duration, f func(context.Context)) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	f(ctx)
}

func (n *Node) onClose(f func()) {
	n.closers = append(n.closers, func() error { f(); return nil })
}

// Close stops taking requests, lets those under way finish, and stores what has
// been decided. Generations fed by events stay open for the next start.
func (n *Node) Close() (err error) {
	n.closed.Do(func() {
		for _, undo := range slices.Backward(n.closers) {
			err = errors.Join(err, undo())
		}
	})
	return err
}

func (n *Node) openData() (err error) {
	if n.dir, err = datadir.Open(n.opts.Data); err == nil {
		n.closers = append(n.closers, n.dir.Close)
		err = n.dir.CheckRestored()
	}
	return err
}

func (n *Node) startNATS() (*nats.Conn, error) {
	server, err := jetstream.StartServer(jetstream.ServerConfig{Dir: n.opts.Data, Listen: n.opts.NATSListen, TLS: n.tlsConfig(), Log: n.opts.Log})
	if err != nil {
		return nil, err
	}
	n.embedded = server
	n.onClose(server.Close)
	if n.opts.NATSListen != "" {
		n.NATSURL = server.URL()
	}
	nc, err := server.Dial()
	if err == nil {
		n.onClose(nc.Close)
	}
	return nc, err
}

func (n *Node) openResults(ctx context.Context, source results.Source) (*results.Store, error) {
	store, err := results.Open(ctx, n.dir.Path(datadir.Projections), source, n.opts.Log)
	if err == nil {
		n.closers = append(n.closers, store.Close)
	}
	return store, err
}

// eraser runs until the engine closes.
func (n *Node) eraser(eng *engine.Engine, store *results.Store, streams *jetstream.Streams) *erasure.Eraser {
	shredder := jetstream.Shredder{Streams: streams}
	if n.opts.Cluster.URL == "" {
		shredder.Dir = n.opts.Data
	}
	return erasure.Start(eng, store, shredder, n.opts.Config.Retention.Results, n.opts.Log)
}
