package httpio

import (
	"container/list"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/draftgate/draftgate/domain"
)

// MostConnections allows a producer and a viewer for each open generation. It leaves a
// quarter of the open files alone, as a ledger that cannot open one takes no more writes.
func MostConnections(limits domain.Limits) int {
	return min(2*max(limits.OpenGenerations, domain.DefaultLimits().OpenGenerations), mostFiles()/4*3)
}

// connections is a listener that keeps to a number of connections. Near it, each new one
// takes the place of the one that has been idle longest, or else is there only to be
// refused. At it, new ones wait in the kernel.
type connections struct {
	*net.TCPListener
	places chan struct{}
	// served is how many of the places are for more than a refusal.
	served int

	closed  chan struct{}
	closing sync.Once

	mu   sync.Mutex
	idle list.List
}

type connection struct {
	*net.TCPConn
	of      *connections
	surplus bool
	leaving sync.Once
	// idle needs the listener's mu.
	idle *list.Element
}

type surplusKey struct{}

const surplusAnswer = `{"error":{"code":"` + string(domain.CodeOverloaded) +
	`","message":"the server is overloaded: it has too many connections; try again shortly"}}` + "\n"

// Bound sets up a server to hold at most so many connections of the listener that it returns.
func Bound(server *http.Server, listener *net.TCPListener, most int) net.Listener {
	l := &connections{TCPListener: listener, places: make(chan struct{}, most), served: most - max(most/64, 1), closed: make(chan struct{})}
	server.ConnState = func(c net.Conn, state http.ConnState) { own(c).setIdle(state == http.StateIdle) }
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		if own(c).surplus {
			return context.WithValue(ctx, surplusKey{}, true)
		}
		return ctx
	}
	next := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(surplusKey{}) == nil {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Connection", "close")
		if r.URL.Path == "/healthz" { // or the process would be restarted
			next.ServeHTTP(w, r)
			return
		}
		defer DiscardStream(w, r)()
		w.Header().Set("Retry-After", "1")
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(surplusAnswer)))
		w.WriteHeader(http.StatusTooManyRequests)
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(lingerOnBody)) // fails only if the client has gone
		_, _ = io.WriteString(w, surplusAnswer)
	})
	return l
}

func own(c net.Conn) *connection {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	return c.(*connection)
}

func (l *connections) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	select {
	case l.places <- struct{}{}:
	case <-l.closed:
		_ = conn.Close()
		return nil, net.ErrClosed
	}
	return &connection{TCPConn: conn, of: l, surplus: len(l.places) > l.served && !l.closeIdlest()}, nil
}

func (l *connections) closeIdlest() bool {
	l.mu.Lock()
	first := l.idle.Front()
	l.mu.Unlock()
	if first != nil {
		_ = first.Value.(*connection).Close()
	}
	return first != nil
}

func (l *connections) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return l.TCPListener.Close()
}

func (c *connection) setIdle(idle bool) {
	c.of.mu.Lock()
	defer c.of.mu.Unlock()
	if c.idle != nil {
		c.of.idle.Remove(c.idle)
		c.idle = nil
	}
	if idle {
		c.idle = c.of.idle.PushBack(c)
	}
}

func (c *connection) Close() error {
	c.setIdle(false)
	defer c.leaving.Do(func() { <-c.of.places })
	return c.TCPConn.Close()
}
