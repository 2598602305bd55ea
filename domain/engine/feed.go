package engine

import (
	"context"
	"errors"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// ErrStopped is returned by Feed.Delta once the generation takes no more input.
var ErrStopped = errors.New("the generation takes no more input")

// Feed gives a generation the deltas of a live connection. They skip the inbox: a
// raw copy is of no use once the connection is gone, and this way masked text
// never reaches the disk. The caller must finish with End or Fail.
type Feed struct {
	r *runner
}

// Attach ties an open generation without content to a connection.
func (e *Engine) Attach(ctx context.Context, key domain.Key) (*Feed, error) {
	taken := domain.Errorf(domain.CodeConflict, "generation %s already has content, or has ended; open a new one", key.ID)
	r := e.current(ctx, key)
	if r == nil {
		if _, err := e.cfg.Results.State(key); err != nil {
			return nil, err
		}
		return nil, taken
	}
	r.mu.Lock()
	free := !r.live && !r.sealed && r.window.Next() == 1 && r.window.Waiting() == 0
	if free {
		r.live = true
		r.hear(time.Now())
	}
	r.mu.Unlock()
	if !free {
		return nil, taken
	}
	attached := make(chan struct{})
	e.spawnWrite(func() error {
		if err := r.await(e.life, r.opened); err != nil {
			return err
		}
		return r.record(generation.Attach{At: time.Now()})
	}, func(err error) {
		if err != nil {
			r.drop(err)
		}
		close(attached)
	})
	if err := r.stored(ctx, attached); err != nil {
		r.interruptIfLive()
		return nil, err
	}
	return &Feed{r}, nil
}

// interruptIfLive ends a generation whose connection is gone for good. It takes mu.
func (r *runner) interruptIfLive() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.live && !r.sealed {
		r.end(generation.Endf(generation.Incomplete, domain.Interrupted, "the server stopped while it was reading the stream"))
	}
}

// Heard says that the connection is alive, even if it brings no delta.
func (f *Feed) Heard() {
	f.r.mu.Lock()
	defer f.r.mu.Unlock()
	f.r.hear(time.Now())
}

// Delta takes the next delta.
func (f *Feed) Delta(d event.Delta) error {
	r := f.r
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sealed {
		return ErrStopped
	}
	if err := d.Check(); err != nil {
		r.end(generation.Endf(generation.Failed, domain.MalformedEvent, "in the provider's stream, %v", err))
	} else {
		r.accept(&event.Event{Delta: d}, r.heard)
		r.show()
	}
	if r.sealed {
		return ErrStopped
	}
	return nil
}

// End takes the judgement of the stream.
func (f *Feed) End(end event.End) {
	f.r.mu.Lock()
	defer f.r.mu.Unlock()
	if !f.r.sealed {
		f.r.accept(&event.Event{End: end.Storable()}, time.Now())
		f.r.show()
	}
}

// Fail ends the generation for a stream that cannot be read.
func (f *Feed) Fail(fault *domain.Fault) {
	f.r.mu.Lock()
	defer f.r.mu.Unlock()
	if !f.r.sealed {
		f.r.end(generation.Fail(fault))
	}
}

// Stopped is closed when the generation takes no more input, be it for a cancel,
// a block or an expiry. The caller should then drop its connection.
func (f *Feed) Stopped() <-chan struct{} { return f.r.stopped }

// Decided waits for the decision.
func (f *Feed) Decided(ctx context.Context) (generation.View, error) {
	if err := f.r.settle(ctx); err != nil {
		return generation.View{}, err
	}
	s, d := f.r.snapshot()
	s, err := f.r.e.withActions(ctx, s)
	return s.ViewWith(d), err
}
