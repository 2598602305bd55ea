package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine/admission"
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
	a, err := e.ask(ctx, Question{Key: key, Lend: new(e.node())})
	if err != nil {
		return nil, err
	}
	r := e.find(key)
	if !a.Running || r == nil {
		s, err := e.cfg.Results.State(key)
		if !a.Running && (err == nil || r != nil) {
			err = errTaken(key)
		}
		if err == nil { // another node has lent it
			r, err = e.adopt(ctx, s)
		}
		if r == nil || err != nil {
			return nil, cmp.Or(err, errTaken(key))
		}
		if err := r.reserve(false); err != nil {
			return nil, err
		}
	}
	attached := make(chan struct{})
	e.spawnWrite(func() error {
		if err := r.await(e.Crew.Life, r.opened); err != nil {
			return err
		}
		return r.record(generation.Attach{At: time.Now(), Node: e.node()})
	}, func(err error) {
		if err != nil {
			r.drop(err, 0)
		}
		close(attached)
	})
	if err := r.stored(ctx, attached); err != nil {
		r.interruptIfLive()
		return nil, err
	}
	return &Feed{r}, nil
}

func errTaken(key domain.Key) error {
	return domain.Errorf(domain.CodeConflict, "generation %s already has content, or has ended; open a new one", key.ID)
}

// reserve keeps the generation for a connection, to this node or to another. It takes mu.
func (r *runner) reserve(elsewhere bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.live || r.sealed || r.window.Next() != 1 || r.window.Waiting() > 0 {
		return errTaken(r.key)
	}
	r.live, r.lent = true, elsewhere
	r.hear(time.Now())
	return nil
}

// InterruptFeeds ends the generations that read a request's body, while their clients can
// still be told. The gateway sees to its own.
func (e *Engine) InterruptFeeds() {
	for _, r := range e.all() {
		r.mu.Lock()
		relayed := r.call != nil
		r.mu.Unlock()
		if !relayed {
			r.interruptIfLive()
		}
	}
}

// interruptIfLive ends a generation whose connection is gone for good. It takes mu.
func (r *runner) interruptIfLive() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.live && !r.lent && !r.sealed {
		r.end(generation.Endf(generation.Incomplete, domain.Interrupted, "the server stopped while it was reading the stream"))
	}
}

// Heard says that the connection is alive, even if it brings no delta.
func (f *Feed) Heard() {
	f.r.mu.Lock()
	defer f.r.mu.Unlock()
	f.r.hear(time.Now())
}

// HoldBuffer is Share's for a provider's stream. That cannot be sent again, so without
// room the generation fails.
func (f *Feed) HoldBuffer(s *admission.Share, room []byte) error {
	err := s.HoldBuffer(room, f.r.e.cfg.Limits.ProviderEvent)
	if err != nil {
		f.Fail(&domain.Fault{Reason: domain.LimitExceeded, Detail: "the server has no room for a long event of the provider (limits.bodies)"})
	}
	return err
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
	if err := f.r.settle(ctx); errors.Is(err, errMoved) {
		return f.r.e.View(ctx, f.r.key, 0)
	} else if err != nil {
		return generation.View{}, err
	}
	s, d := f.r.snapshot()
	s, err := f.r.e.Actions.Attach(ctx, s)
	return s.ViewWith(d), err
}
