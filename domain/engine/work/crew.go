// Package work has what the parts of the engine share to run in the background, and to
// wait for one another.
package work

import (
	"context"
	"sync"
	"time"
)

// Crew is the background work of one node, which stops in two steps: first it takes
// nothing new, and then it finishes or gives up what it has.
type Crew struct {
	// Life ends when the work is given up; Intake, before that, when no more is taken.
	Life, Intake     context.Context
	kill, stopIntake context.CancelFunc
	loops            sync.WaitGroup

	mu sync.Mutex
	// jobs counts the work that has been spawned, which may spawn more. idle is
	// signalled when there is none, and after finished there never will be.
	jobs     int
	idle     sync.Cond
	finished bool
}

// NewCrew takes ctx's values, and not its end.
func NewCrew(ctx context.Context) *Crew {
	c := &Crew{}
	c.idle.L = &c.mu
	c.Life, c.kill = context.WithCancel(context.WithoutCancel(ctx))
	c.Intake, c.stopIntake = context.WithCancel(c.Life)
	return c
}

// Loop runs f in the background. f must return once Intake has ended.
func (c *Crew) Loop(f func()) { c.loops.Go(f) }

// Spawn runs f in the background, unless the crew has finished.
func (c *Crew) Spawn(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished {
		return
	}
	c.jobs++
	go func() {
		f()
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.jobs--; c.jobs == 0 {
			c.idle.Broadcast()
		}
	}()
}

// Pause reports whether the time passed before Intake ended.
func (c *Crew) Pause(d time.Duration) bool { return c.Sleep(time.Now().Add(d), nil) }

// Sleep reports whether the time came before a change or the end of Intake did.
func (c *Crew) Sleep(until time.Time, changed <-chan struct{}) bool {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-changed:
	case <-c.Intake.Done():
	}
	return false
}

// StopIntake ends Intake, and waits for the loops.
func (c *Crew) StopIntake() {
	c.stopIntake()
	c.loops.Wait()
}

// Finish waits for the jobs, and then ends Life.
func (c *Crew) Finish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.jobs > 0 {
		c.idle.Wait()
	}
	c.finished = true
	c.kill()
}

// Kill ends Life at once.
func (c *Crew) Kill() { c.kill() }
