package engine

import (
	"context"
	"sync/atomic"

	"github.com/draftgate/draftgate/domain"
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
	more, most := size-s.held, max(l.Bodies, int64(l.Request), int64(l.Event))
	if !addUpTo(&s.e.bodies, more, most) && !s.e.bodies.CompareAndSwap(s.held, size) { // alone, it fits
		return busy("it holds too many request bodies (limits.bodies)")
	}
	s.held = size
	context.AfterFunc(s.ctx, func() { s.e.bodies.Add(-more) })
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

// HoldBuffer is Share's for a provider's stream. That cannot be sent again, so without
// room the generation fails.
func (f *Feed) HoldBuffer(s *Share, room []byte) error {
	err := s.HoldBuffer(room, s.e.cfg.Limits.ProviderEvent)
	if err != nil {
		f.Fail(&domain.Fault{Reason: domain.LimitExceeded, Detail: "the server has no room for a long event of the provider (limits.bodies)"})
	}
	return err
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
