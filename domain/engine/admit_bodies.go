package engine

import (
	"context"
	"sync/atomic"
)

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
