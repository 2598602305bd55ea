package jetstream

import (
	"net"
	"sync"
	"time"
)

// cadence lets the events of many slow streams enter the inbox together. On its own, each
// event wakes a dozen goroutines on its way, which costs several times its handling.
//
// The beat is half the gap between the events of the fastest stream. So a producer
// who waits for each acknowledgement of a long answer shortens it, until it holds nobody up.
type cadence struct {
	mu sync.Mutex
	// now and before have the subjects of this period and of the last.
	now, before map[string]sender
	ends        time.Time
	beat        time.Duration
}

// sender counts a generation's messages in one period, and its periods without a break.
type sender struct{ messages, periods int }

const (
	period = 100 * time.Millisecond
	// Timers are no finer than minBeat.
	minBeat, maxBeat = time.Millisecond, 10 * time.Millisecond
	// With fewer streams than this, a beat would gather next to nothing.
	minStreams = 8
	// A generation is a stream after minPeriods. One that is over sooner may come from a
	// producer who waits for each acknowledgement, and whom a beat would only slow down.
	minPeriods = 3
)

// note counts a message.
func (c *cadence) note(subject string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := time.Now(); now.After(c.ends) {
		if now.Sub(c.ends) > period {
			c.now = nil
		}
		c.beat = c.measure()
		c.now, c.before, c.ends = make(map[string]sender, len(c.now)), c.now, now.Add(period)
	}
	c.now[subject] = sender{c.now[subject].messages + 1, c.before[subject].periods + 1}
}

func (c *cadence) measure() time.Duration {
	streams, most := 0, 0
	for _, s := range c.now {
		if s.periods >= minPeriods {
			streams, most = streams+1, max(most, s.messages)
		}
	}
	if streams < minStreams || period/time.Duration(2*most) < minBeat {
		return 0
	}
	return min(period/time.Duration(2*most), maxBeat)
}

// wait returns at the next beat, or at once if there is none.
func (c *cadence) wait() {
	c.mu.Lock()
	beat, ends := c.beat, c.ends
	c.mu.Unlock()
	if now := time.Now(); beat > 0 && now.Sub(ends) < period {
		time.Sleep(now.Truncate(beat).Add(beat).Sub(now))
	}
}

// beatConn is a connection to the embedded server that reads on the beat. The server's
// writer stays blocked meanwhile, so further messages queue behind it and wake nobody.
type beatConn struct {
	net.Conn
	cadence *cadence
}

// A read that took longer than this had found nothing queued.
const idleRead = 100 * time.Microsecond

func (c beatConn) Read(p []byte) (int, error) {
	began := time.Now()
	n, err := c.Conn.Read(p)
	if n < len(p) && time.Since(began) > idleRead {
		c.cadence.wait()
	}
	return n, err
}
