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
	// Callers who bring more than an open hold a body and then a processor, so fewer wait.
	ladenQueue = 2_000
	calmAfter  = time.Second
	// fewOpening stands in for MaxOpening during that time. Those inside go through each
	// step as a convoy, and a refusal waits for the processor behind all of them.
	fewOpening = 32
	// A lag of floodLag is no burst either, if MaxOpening generations are open to account
	// for it. It is then kept to shortLag, though leastOpen may always be open.
	floodLag, shortLag = time.Second, 100 * time.Millisecond
	leastOpen          = 2
)

var (
	errCrowded = Busy("too many writes wait for the ledger")
	errLagging = Busy("the processors cannot keep up")
)

// Door is the queue of callers' opens before the ledger. One who waits has no generation
// yet, and so can still be refused.
type Door struct {
	// Load says how many generations are open, and how long input waits for a processor.
	Load func() (open int64, lag time.Duration)

	mu sync.Mutex
	// inside counts those who have entered and not left.
	inside  int
	waiting []*entrant
	refused time.Time
}

type entrant struct {
	since time.Time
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
	if err := d.check(burstQueue); err != nil {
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
	me := &entrant{since: time.Now(), verdict: make(chan error, 1)}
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

// Check is for a caller who is about to read a body, and will then Enter.
func (d *Door) Check() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.check(ladenQueue)
}

// check fails if a newcomer is to be refused. It needs mu.
func (d *Door) check(mostWaiting int) error {
	mostLag, spared := floodLag, int64(MaxOpening)
	if d.flooded() {
		mostWaiting, mostLag, spared = shortQueue, shortLag, leastOpen
	}
	switch open, lag := d.Load(); {
	case lag >= mostLag && open >= spared:
		return d.shed(errLagging)
	case len(d.waiting) > 0 && time.Since(d.waiting[0].since) >= LongestWait:
		return d.shed(errCrowded)
	case len(d.waiting) >= mostWaiting:
		d.refused = time.Now()
		return errCrowded
	}
	return nil
}

// shed also refuses those whom a short queue would not have taken. It needs mu.
func (d *Door) shed(refusal error) error {
	keep := min(len(d.waiting), shortQueue)
	for _, late := range d.waiting[keep:] {
		late.tell(refusal)
	}
	d.waiting, d.refused = d.waiting[:keep], time.Now()
	return refusal
}
