package node

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/draftgate/draftgate/adapters/httpio"
)

func (n *Node) serveHTTP(listener net.Listener, handler *drainer) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(n.opts.Log.Handler(), slog.LevelWarn),
	}
	listener = httpio.Bound(server, listener.(*net.TCPListener), httpio.MostConnections(n.opts.Config.Limits))
	scheme, serve := "http://", server.Serve
	if server.TLSConfig = n.tlsConfig(); server.TLSConfig != nil {
		scheme, serve = "https://", func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	n.URL = scheme + listener.Addr().String()
	go func() {
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			n.opts.Log.Error("the HTTP server stopped", "error", err)
		}
	}()
	n.onClose(func() {
		within(n.opts.Drain+lastWords, func(ctx context.Context) {
			server.SetKeepAlivesEnabled(false)
			if handler.wait(ctx); server.Shutdown(ctx) != nil {
				_ = server.Close() // what still runs is cut, and ends as interrupted
			}
		})
	})
}

// lastWords is how long after the drain connections are cut, so that the gateway's
// clients learn why their streams have ended.
const lastWords = 3 * time.Second

// drainer counts the requests that began before the shutdown did. Until they are over
// the listener stays open, so that a load balancer hears a 503 and a cancel still arrives.
type drainer struct {
	next    http.Handler
	serving context.Context
	running atomic.Int64
}

func (d *drainer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if d.serving.Err() == nil {
		d.running.Add(1)
		defer d.running.Add(-1)
	}
	d.next.ServeHTTP(w, r)
}

func (d *drainer) wait(ctx context.Context) {
	for d.running.Load() > 0 && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
}
