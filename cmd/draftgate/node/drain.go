package node

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"
	"time"
)

// lastWords is how long after the drain connections are cut, so that the gateway's
// clients learn why their streams have ended.
const lastWords = 3 * time.Second

func (n *Node) drain() time.Duration { return cmp.Or(n.opts.Drain, 5*time.Second) }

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
