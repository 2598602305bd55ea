package engine

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/generation"
)

// sweep ends the generations that are out of time.
func (e *Engine) sweep() {
	l := e.cfg.Limits
	shortest := min(l.GapTimeout, l.IdleTimeout, l.Lifetime)
	expiry := time.NewTicker(min(max(shortest/8, 10*time.Millisecond), time.Second))
	defer expiry.Stop()
	for {
		select {
		case <-expiry.C:
			e.expire(time.Now())
		case <-e.Crew.Intake.Done():
			return
		}
	}
}

// expire judges by now only after everything stored before now has been folded,
// so a backlog expires nothing that was whole.
func (e *Engine) expire(now time.Time) {
	var due []*runner
	for _, r := range e.all() {
		r.mu.Lock()
		if r.overdue(now) != nil {
			due = append(due, r)
		}
		r.mu.Unlock()
	}
	if len(due) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(e.Crew.Intake, work.WriteWait)
	defer cancel()
	caughtUp := e.leading.Load() && e.catchUp(ctx) == nil
	for _, r := range due {
		r.mu.Lock()
		if caughtUp || r.live {
			r.expire(now)
		}
		r.mu.Unlock()
	}
}

func (r *runner) expire(now time.Time) {
	if ending := r.overdue(now); ending != nil {
		r.end(ending)
	}
}

func (r *runner) overdue(now time.Time) *generation.Ending {
	switch l := &r.e.cfg.Limits; {
	case r.sealed || r.began.IsZero():
		return nil
	case r.window.Waiting() > 0 && now.Sub(r.stuck) > l.GapTimeout:
		return generation.Endf(generation.Incomplete, domain.Gap, "seq %d did not arrive within %v (limits.gap_timeout)", r.window.Next(), l.GapTimeout)
	case now.Sub(r.began) > l.Lifetime:
		return generation.Endf(generation.Expired, domain.Lifetime, "it was open for more than %v (limits.lifetime)", l.Lifetime)
	case now.Sub(r.heard) > l.IdleTimeout:
		return generation.Endf(generation.Expired, domain.Idle, "nothing arrived for %v (limits.idle_timeout)", l.IdleTimeout)
	}
	return nil
}
