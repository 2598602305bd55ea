package engine

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// readWait is how long a read waits for the writes before it. Under a backlog it
// answers with what has been folded.
const readWait = time.Second

// current returns a generation's runner, if it has one, once the events that the
// inbox has acknowledged so far have taken effect.
func (e *Engine) current(ctx context.Context, key domain.Key) *runner {
	r := e.find(key)
	if r == nil {
		if known, _ := e.cfg.Results.Has(key); known { // the read that follows reports an error
			return nil
		}
	}
	ctx, cancel := context.WithTimeout(ctx, readWait)
	defer cancel()
	if r == nil || r.takesInbox() {
		_ = e.catchUp(ctx)
	}
	return e.find(key)
}

// takesInbox takes mu.
func (r *runner) takesInbox() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.live && !r.sealed
}

// waitsForCheckers takes mu.
func (r *runner) waitsForCheckers() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.consulting && !r.concluded && r.state.Exists()
}

// settle waits until what the runner has taken is stored. It takes mu.
func (r *runner) settle(ctx context.Context) error {
	r.mu.Lock()
	begun, sealed := r.fields != nil, r.sealed
	r.mu.Unlock()
	if sealed {
		if err := await(ctx, r.concluding); err != nil {
			return err
		}
		return r.stored(ctx, r.decided)
	}
	if begun {
		return r.stored(ctx, r.opened)
	}
	return nil
}

// refresh makes the read that follows see every write acknowledged before it.
func (e *Engine) refresh(ctx context.Context, key domain.Key) {
	if r := e.current(ctx, key); r != nil && !r.waitsForCheckers() {
		ctx, cancel := context.WithTimeout(ctx, readWait)
		defer cancel()
		_ = r.settle(ctx)
	}
}

// State returns where a generation stands, provisional progress included.
func (e *Engine) State(ctx context.Context, key domain.Key) (generation.State, error) {
	e.refresh(ctx, key)
	return e.Peek(key)
}

// Exists fails with CodeNotFound if no event has come under this key.
func (e *Engine) Exists(ctx context.Context, key domain.Key) error {
	if e.find(key) != nil {
		return nil
	}
	_, err := e.State(ctx, key)
	return err
}

// Peek is State without waiting for the inbox.
func (e *Engine) Peek(key domain.Key) (generation.State, error) {
	s, _, err := e.peek(key)
	return s, err
}

// peek also returns the draft, if a runner has it.
func (e *Engine) peek(key domain.Key) (s generation.State, d *draft.Draft, err error) {
	if r := e.find(key); r != nil {
		d = new(draft.Draft)
		s, *d = r.snapshot()
	} else if s, err = e.cfg.Results.State(key); err != nil {
		return s, nil, err
	}
	s, err = e.withActions(e.life, s)
	return s, d, err
}

// View returns a generation with its draft. With a wait, it holds for up to that
// long until the generation is decided.
func (e *Engine) View(ctx context.Context, key domain.Key, wait time.Duration) (generation.View, error) {
	e.refresh(ctx, key)
	if r := e.find(key); r != nil && wait > 0 {
		held, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		_ = await(held, r.decided)
	}
	// A wait that was cut short still gets its answer.
	return e.view(context.WithoutCancel(ctx), key)
}

func (e *Engine) view(ctx context.Context, key domain.Key) (generation.View, error) {
	s, held, err := e.peek(key)
	if err != nil {
		return generation.View{}, err
	} else if held != nil {
		return s.ViewWith(*held), nil
	}
	d, ok := s.ResultDraft()
	if !ok {
		d, err = e.cfg.Drafts.Recall(ctx, s)
	}
	return s.ViewWith(d), err
}

// Records returns a generation's records from the ledger itself.
func (e *Engine) Records(ctx context.Context, key domain.Key) ([]ledger.Entry, error) {
	return e.cfg.Ledger.Load(ctx, ledger.Header{Workspace: key.Workspace, Generation: key.ID})
}
