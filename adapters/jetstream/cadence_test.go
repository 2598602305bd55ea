package jetstream

import (
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// trickle sends for two seconds from each of several generations, out of step, and
// returns the moments at which those of the last second went on and the longest wait.
func trickle(c *cadence, generations int) (moments int, longest time.Duration) {
	const gap = 20 * time.Millisecond
	var mu sync.Mutex
	var all sync.WaitGroup
	began, seen := time.Now(), map[time.Duration]bool{}
	for g := range generations {
		all.Go(func() {
			for due := gap * time.Duration(g) / time.Duration(generations); due < 2*time.Second; due += gap {
				time.Sleep(due - time.Since(began))
				c.note(strconv.Itoa(g))
				c.wait()
				mu.Lock()
				if due > time.Second {
					seen[time.Since(began)], longest = true, max(longest, time.Since(began)-due)
				}
				mu.Unlock()
			}
		})
	}
	all.Wait()
	return len(seen), longest
}

func TestManySlowStreamsShareABeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if moments, longest := trickle(new(cadence), 64); moments > 130 || longest > maxBeat {
			t.Errorf("3,200 events went on at %d moments, and one waited %v", moments, longest)
		}
	})
}

func TestAFewStreamsNeverWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, longest := trickle(new(cadence), minStreams-1); longest > 0 {
			t.Errorf("an event waited %v", longest)
		}
	})
}

func TestShortGenerationsNeverWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cadence
		var workers sync.WaitGroup
		for w := range 32 {
			workers.Go(func() {
				for i := range 1000 {
					time.Sleep(time.Millisecond)
					at := time.Now()
					c.note(strconv.Itoa(w*1000 + (i+w)/7))
					if c.wait(); time.Since(at) > 0 {
						t.Errorf("event %d waited %v", i, time.Since(at))
						return
					}
				}
			})
		}
		workers.Wait()
	})
}

func TestAProducerWhoAwaitsEachAnswerEndsTheBeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cadence
		var others sync.WaitGroup
		others.Go(func() { trickle(&c, 64) })
		defer others.Wait()
		time.Sleep(time.Second)
		var waited time.Duration
		for range 5000 {
			time.Sleep(100 * time.Microsecond)
			at := time.Now()
			c.note("eager")
			c.wait()
			waited += time.Since(at)
		}
		if waited == 0 || waited > 7*period {
			t.Errorf("5,000 events waited %v in all", waited)
		}
	})
}

func TestTheBeatEndsWithTheTraffic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cadence
		trickle(&c, 64)
		time.Sleep(3 * period)
		at := time.Now()
		c.wait()
		c.note("0")
		if c.wait(); time.Since(at) > 0 {
			t.Errorf("an event waited %v", time.Since(at))
		}
	})
}
