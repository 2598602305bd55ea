package engine

import (
	"context"
	"sync"
	"time"
)

// A burst may queue up to burstQueue, and for up to longestWait. Beyond either it is no
// burst, and the queue is kept short until nobody has been refused for calmAfter.
const (
	burstQueue, shortQueue = 12_000, 256
	calmAfter              = time.Second
)

var errCrowded = busy("too many writes wait for the ledger")

// door is the queue of callers' opens before the ledger. One who waits has no generation
// yet, and so can still be refused. The zero value is ready to use.
type door struct {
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

// enter waits for the caller's turn. Unless it fails, the caller must leave.
func (d *door) enter(ctx context.Context) error {
	d.mu.Lock()
	if err := d.check(); err != nil {
		d.mu.Unlock()
		return err
	}
	if d.inside < maxOpening {
		d.inside++
		d.mu.Unlock()
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*longestWait)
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

func (d *door) leave() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.served++; len(d.waiting) > 0; {
		next := d.waiting[0]
		if d.waiting = d.waiting[1:]; next.tell(nil) {
			return
		}
	}
	d.inside, d.waiting = d.inside-1, nil
}

// check fails if a newcomer is to be refused. It needs mu.
func (d *door) check() error {
	if len(d.waiting) == 0 {
		return nil
	}
	now, first, most := time.Now(), d.waiting[0], burstQueue
	if now.Sub(d.refused) < calmAfter {
		most = shortQueue
	}
	if now.Sub(first.since) >= longestWait {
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
