package admission

import (
	"context"
	"sync"
	"time"
)

// A burst may queue up to burstQueue, and for up to LongestWait. Beyond either it is no
// burst, and the queue is kept short until nobody has been refused for calmAfter.
const (
	burstQueue, shortQueue = 12_000, 256
	calmAfter              = time.Second
	// fewOpening stands in for MaxOpening during that time. Those inside go through each
	// step as a convoy, and a refusal waits for the processor behind all of them.
	fewOpening = 32
)

var errCrowded = Busy("too many writes wait for the ledger")

// Door is the queue of callers' opens before the ledger. One who waits has no generation
// yet, and so can still be refused. The zero value is ready to use.
type Door struct {
	mu sync.Mutex
	// inside counts those who have entered and not left, and served those who have left.
	inside, served int
	waiting        []*entrant
	refused        time.Time
}

type entrant struct {
	since time.Time
	// served is the door's at that time.
	served int
	// verdict gets one value, and told says that it has.
	verdict chan error
	told    bool
}

// tell reports whether this verdict is the one that counts. It needs the door's mu.
func (e *entrant) tell(verdict error) bool {
	if e.told {
		return false
	}
	e.verdict <- verdict
	e.told = true
	return true
}

// Enter waits for the caller's turn. Unless it fails, the caller must Leave.
func (d *Door) Enter(ctx context.Context) error {
	d.mu.Lock()
	if err := d.check(); err != nil {
		d.mu.Unlock()
		return err
	}
	if len(d.waiting) == 0 && d.inside < d.room() {
		d.inside++
		d.mu.Unlock()
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*LongestWait)
	defer cancel()
	me := &entrant{since: time.Now(), served: d.served, verdict: make(chan error, 1)}
	d.waiting = append(d.waiting, me)
	d.mu.Unlock()
	defer context.AfterFunc(ctx, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		me.tell(errCrowded)
	})()
	return <-me.verdict
}

// Leave lets the next one in.
func (d *Door) Leave() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.served++
	for d.inside--; len(d.waiting) > 0 && d.inside < d.room(); d.waiting = d.waiting[1:] {
		if d.waiting[0].tell(nil) {
			d.inside++
		}
	}
	if len(d.waiting) == 0 {
		d.waiting = nil
	}
}

// flooded needs mu.
func (d *Door) flooded() bool { return time.Since(d.refused) < calmAfter }

// room is how many may be inside. It needs mu.
func (d *Door) room() int {
	if d.flooded() {
		return fewOpening
	}
	return MaxOpening
}

// Check fails if Enter would, so that a caller can save the work of getting ready.
func (d *Door) Check() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.check()
}

// check fails if a newcomer is to be refused. It needs mu.
func (d *Door) check() error {
	if len(d.waiting) == 0 {
		return nil
	}
	now, first, most := time.Now(), d.waiting[0], burstQueue
	if d.flooded() {
		most = shortQueue
	}
	if now.Sub(first.since) >= LongestWait {
		// Those whom as long again would not serve are told now.
		keep := min(d.served-first.served, len(d.waiting))
		for _, late := range d.waiting[keep:] {
			late.tell(errCrowded)
		}
		d.waiting = d.waiting[:keep]
	} else if len(d.waiting) < most {
		return nil
	}
	d.refused = now
	return errCrowded
}
