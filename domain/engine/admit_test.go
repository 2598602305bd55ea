package engine_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// crowd opens generations, and counts how they fare.
type crowd struct {
	*rig
	sent            int
	opened, refused atomic.Int64
}

func (c *crowd) open(count int) {
	for range count {
		c.sent++
		id := fmt.Sprint("c", c.sent)
		go func() {
			switch _, _, err := c.Open(c.Context(), key(id), event.Open{}); {
			case err == nil:
				c.opened.Add(1)
			case domain.Is(err, domain.CodeOverloaded):
				c.refused.Add(1)
			default:
				c.Errorf("opening %s: %v", id, err)
			}
		}()
	}
	synctest.Wait()
}

func (c *crowd) expectCounts(opened, refused int64) {
	c.Helper()
	synctest.Wait()
	if c.opened.Load() != opened || c.refused.Load() != refused {
		c.Fatalf("%d have opened and %d were refused, want %d and %d", c.opened.Load(), c.refused.Load(), opened, refused)
	}
}

func TestABurstWaitsAndAFloodIsRefused(t *testing.T) {
	run(t, func(r *rig) {
		c := &crowd{rig: r}
		r.send("before", open, delta(1, "Hello"))
		r.ledger.Writes.Stall()
		c.open(10_000)
		c.expectCounts(0, 0)
		for range 30 { // no clock moves, so each refusal is immediate
			c.open(100)
		}
		c.expectCounts(0, 13_000-12_256)
		r.must(r.Ready())
		r.must(r.BusyFor(key("before")))
		r.expectCode(r.BusyFor(key("new")), domain.CodeOverloaded)

		// Callers' opens do not hold up the inbox.
		r.send("during", open)
		r.send("before", delta(2, " there"), end(3))
		r.expectSeen("before", "", "Hello there")

		r.ledger.Writes.Release()
		c.expectCounts(12_256, 744)
		r.expect("before", "committed", "Hello there")
		c.open(1)
		c.expectCounts(12_257, 744)
	})
}

func TestAQueueThatStandsIsKeptShort(t *testing.T) {
	run(t, func(r *rig) {
		c := &crowd{rig: r}
		r.ledger.Writes.Stall()
		c.open(556)
		pause(5 * time.Second)
		c.open(1)
		c.expectCounts(0, 45)
		r.ledger.Writes.Release()
		c.expectCounts(512, 45)

		burst := func() {
			r.ledger.Writes.Stall()
			for range 1000 {
				c.open(1)
			}
			r.ledger.Writes.Release()
		}
		burst()
		c.expectCounts(512+288, 45+712)
		pause(time.Second)
		burst()
		c.expectCounts(512+288+1000, 45+712)

		// With no newcomer, a wait ends too, and leaves no place taken.
		r.ledger.Writes.Stall()
		c.open(300)
		pause(10 * time.Second)
		r.ledger.Writes.Release()
		c.expectCounts(1800+256, 757+44)
		c.open(300)
		c.expectCounts(2056+300, 801)
	})
}

func TestThoseWithABodyGetAShorterQueue(t *testing.T) {
	run(t, func(r *rig) {
		c := &crowd{rig: r}
		r.ledger.Writes.Stall()
		c.open(256 + 1999)
		r.must(r.Busy())
		c.open(1)
		r.expectCode(r.Busy(), domain.CodeOverloaded)
		r.ledger.Writes.Release()
		c.expectCounts(2256, 0)
	})
}

func TestProcessorsThatLagRefuseOpens(t *testing.T) {
	run(t, func(r *rig) {
		c := &crowd{rig: r}
		lagging := func(d time.Duration, opened, refused int64) {
			t.Helper()
			r.lag.Store(int64(d))
			c.open(1)
			c.expectCounts(opened, refused)
		}
		c.open(255)
		lagging(time.Minute, 256, 0) // too few were open to be the cause
		lagging(time.Second-1, 257, 0)
		lagging(time.Second, 257, 1)
		lagging(100*time.Millisecond, 257, 2)
		lagging(100*time.Millisecond-1, 258, 2)
		r.send("c1", delta(1, "Hello"), end(2))
		r.expect("c1", "committed", "Hello")
		pause(time.Second)
		lagging(time.Second-1, 259, 2)
	})
}

func TestABacklogInTheInboxRefusesOpens(t *testing.T) {
	run(t, func(r *rig) {
		r.ledger.Writes.Stall()
		for i := range 300 {
			r.send(fmt.Sprint("g", i), open)
		}
		pause(7 * time.Second)
		_, _, err := r.Open(r.Context(), key("late"), event.Open{})
		r.expectCode(err, domain.CodeOverloaded)
		r.ledger.Writes.Release()
		r.expect("g299", "received", "")
		_, _, err = r.Open(r.Context(), key("late"), event.Open{})
		r.must(err)
	})
}

func TestBodiesShareOneLimit(t *testing.T) {
	run(t, func(r *rig) {
		ctx, finish := context.WithCancel(r.Context())
		first, second := r.Bodies.Share(ctx), r.Bodies.Share(r.Context())
		r.must(first.Hold(1 << 20))
		r.must(first.Hold(r.limits.Bodies - 1<<20))
		r.expectCode(second.Hold(1<<20+1), domain.CodeOverloaded)
		r.must(second.Hold(1 << 20))
		r.must(r.Bodies.Share(ctx).Hold(1 << 10))
		finish()
		synctest.Wait()
		r.must(second.Hold(r.limits.Bodies))
	})
}
