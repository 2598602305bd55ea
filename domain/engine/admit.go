package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftgate/draftgate/domain"
)

// Work that has begun is never refused, so every queue is bounded where a generation opens.
const (
	// maxOpening is how many opening records the ledger gets at once, from callers and
	// from the inbox each. The rest wait here, and so no decision waits behind them.
	maxOpening = 256
	// A burst may queue up to burstQueue, and for up to longestWait. Beyond either it is
	// no burst, and the queue is kept short until nobody has been refused for calmAfter.
	burstQueue, shortQueue = 12_000, 512
	longestWait, calmAfter = 5 * time.Second, time.Second
	// maxUnprojected bounds the decided generations that stay in memory for Results.
	maxUnprojected = 16_384
)

// door is the queue of callers' opens before the ledger. The zero value is ready to use.
type door struct {
	mu      sync.Mutex
	inside  int
	waiting []entrant
	refused time.Time
}

type entrant struct {
	since time.Time
	in    chan struct{}
}

// join returns a channel that is closed when the caller may write. It must then leave.
func (d *door) join() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	in := make(chan struct{})
	if d.inside < maxOpening {
		d.inside++
		close(in)
	} else {
		d.waiting = append(d.waiting, entrant{time.Now(), in})
	}
	return in
}

func (d *door) leave() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.waiting) == 0 {
		d.inside, d.waiting = d.inside-1, nil
		return
	}
	close(d.waiting[0].in)
	d.waiting = d.waiting[1:]
}

// crowded reports whether a newcomer is to be refused.
func (d *door) crowded(now time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	most := burstQueue
	if now.Sub(d.refused) < calmAfter {
		most = shortQueue
	}
	if len(d.waiting) == 0 || len(d.waiting) < most && now.Sub(d.waiting[0].since) < longestWait {
		return false
	}
	d.refused = now
	return true
}

// queueOpen puts a generation's first write in line: a caller's at the door, and one from
// the inbox where the fold counts it. It needs mu.
func (r *runner) queueOpen(write func() error) func() error {
	e := r.e
	if r.firstPos != 0 {
		e.foldOpensBegun.Add(1)
		return func() error {
			defer func() { e.foldOpened.Rise(e.foldOpensEnded.Add(1)) }()
			return write()
		}
	}
	in := e.door.join()
	return func() error {
		<-in // those before it end with the engine's life at the latest
		defer e.door.leave()
		return write()
	}
}

// makeRoom holds the fold back from a new generation, so that the inbox takes the strain.
func (e *Engine) makeRoom() error {
	err := e.foldOpened.Wait(e.life, max(e.foldOpensBegun.Load(), maxOpening)-maxOpening)
	for running := err == nil; running && e.lockedResultsLag(); {
		running = e.sleep(time.Now().Add(10*time.Millisecond), nil)
	}
	return err
}

// resultsLag needs mu.
func (e *Engine) resultsLag() bool { return len(e.runners)-int(e.undecided.Load()) >= maxUnprojected }

func (e *Engine) lockedResultsLag() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.resultsLag()
}

// watchBacklog keeps foldDue at where the inbox ended longestWait ago. Positions, unlike
// the times in messages, do not depend on another machine's clock.
func (e *Engine) watchBacklog() {
	ends := make([]uint64, longestWait/time.Second+1)
	for e.sleep(time.Now().Add(time.Second), nil) {
		var last uint64
		if e.leading.Load() {
			last, _ = e.cfg.Inbox.Last(e.intake) // with 0, nothing is due
		}
		ends = append(ends[1:], last)
		e.foldDue.Store(slices.Min(ends))
	}
}

func busy(why string) error {
	return domain.Errorf(domain.CodeOverloaded, "the server is overloaded: %s; try again shortly", why)
}

// Busy fails while new generations are refused for the ledger's sake, so that a caller
// can save the work of preparing one.
func (e *Engine) Busy() error {
	if e.door.crowded(time.Now()) {
		return busy("too many writes wait for the ledger")
	}
	return nil
}

// welcome says whether a generation may open. Unlike Ready, it also fails for overload,
// which is no reason to send all of a node's load to the others. It needs mu.
func (e *Engine) welcome(relayed bool) error {
	if err := e.Ready(); err != nil {
		return err
	}
	switch {
	case e.resultsLag():
		return busy("the projection is behind the ledger")
	case !relayed && e.leading.Load() && e.folded.At() < e.foldDue.Load():
		return busy("events wait in the inbox")
	}
	return e.Busy()
}

// Drain refuses new generations from now on, and lets the open ones go on.
func (e *Engine) Drain() { e.draining.Store(true) }

// freeBody is what a request may hold without counting. It costs less than its
// connection, and a cancel or an approval is never refused for it.
const freeBody = 32 << 10

// Share is the part of limits.bodies that one request holds.
type Share struct {
	e    *Engine
	ctx  context.Context
	held int64
}

// Share begins with nothing, and gives back what it holds when ctx ends.
func (e *Engine) Share(ctx context.Context) *Share { return &Share{e: e, ctx: ctx} }

// Hold raises the share to a size, or fails if there is no room for that.
func (s *Share) Hold(size int64) error {
	if size <= max(s.held, freeBody) {
		return nil
	}
	l := &s.e.cfg.Limits
	// What is within the limits of its own fits when it is alone.
	more, most := size-s.held, max(l.Bodies, int64(l.Request), int64(l.Event))
	if !addUpTo(&s.e.bodies, more, most) {
		return busy("it holds too many request bodies (limits.bodies)")
	}
	s.held = size
	context.AfterFunc(s.ctx, func() { s.e.bodies.Add(-more) })
	return nil
}

func addUpTo(sum *atomic.Int64, more, most int64) bool {
	for {
		if was := sum.Load(); was+more > most {
			return false
		} else if sum.CompareAndSwap(was, was+more) {
			return true
		}
	}
}
