package admission

import (
	"context"
	"sync/atomic"

	"github.com/draftgate/draftgate/domain"
)

// freeBody is what a request may hold without counting. It costs less than its
// connection, and a cancel or an approval is never refused for it.
const freeBody = 32 << 10

// Bodies is the room for the request bodies in memory, which limits.bodies bounds.
type Bodies struct {
	Limits domain.Limits
	held   atomic.Int64
}

// Share is the part of limits.bodies that one request holds.
type Share struct {
	of   *Bodies
	ctx  context.Context
	held int64
}

// Share begins with nothing, and gives back what it holds when ctx ends.
func (b *Bodies) Share(ctx context.Context) *Share { return &Share{of: b, ctx: ctx} }

// Hold raises the share to a size, or fails if there is no room for that.
func (s *Share) Hold(size int64) error {
	if size <= max(s.held, freeBody) {
		return nil
	}
	l := &s.of.Limits
	more, most := size-s.held, max(l.Bodies, int64(l.Request), int64(l.Event))
	if !addUpTo(&s.of.held, more, most) && !s.of.held.CompareAndSwap(s.held, size) { // alone, it fits
		return Busy("it holds too many request bodies (limits.bodies)")
	}
	s.held = size
	context.AfterFunc(s.ctx, func() { s.of.held.Add(-more) })
	return nil
}

// freeRead is the largest read into a buffer that has not grown for a long event.
const freeRead = 128 << 10

// HoldBuffer holds the size of a buffer of at most limit bytes, given the room that is
// about to be read into. Such a buffer grows by doubling.
func (s *Share) HoldBuffer(room []byte, limit int) error {
	if len(room) <= freeRead {
		return nil
	}
	return s.Hold(int64(min(2*len(room), limit)))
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
