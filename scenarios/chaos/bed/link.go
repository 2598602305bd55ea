//go:build linux

package bed

import (
	"io"
	"net"
	"sync"
	"testing"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// link is a TCP proxy to one address. While it is cut it stays silent, as a broken
// network does, and afterwards it delivers late what it was given.
type link struct {
	addr string

	mu sync.Mutex
	// whole is closed unless the link is cut.
	whole chan struct{}
}

func newLink(t testing.TB, target string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	l := &link{addr: listener.Addr().String(), whole: make(chan struct{})}
	l.mend()
	t.Cleanup(func() {
		_ = listener.Close()
		l.mend()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go l.carry(near, target)
		}
	}()
	return l
}

func (l *link) carry(near net.Conn, target string) {
	defer near.Close()
	l.wait()
	far, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go l.pump(far, near)
	l.pump(near, far)
}

func (l *link) pump(to net.Conn, from io.Reader) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, readErr := from.Read(buffer)
		l.wait()
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

func (l *link) wait() {
	l.mu.Lock()
	whole := l.whole
	l.mu.Unlock()
	<-whole
}

func (l *link) cut() {
	l.mend()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.whole = make(chan struct{})
}

func (l *link) mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-l.whole:
	default:
		close(l.whole)
	}
}

// Wires are the links of one process.
type Wires []*link

// Cut silences them all.
func (w Wires) Cut() {
	for _, l := range w {
		l.cut()
	}
}

// Mend undoes Cut.
func (w Wires) Mend() {
	for _, l := range w {
		l.mend()
	}
}
