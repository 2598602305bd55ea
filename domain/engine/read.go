package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/generation"
)

// readWait is how long a read waits for the writes before it. Under a backlog it
// answers with what has been folded.
const readWait = time.Second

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
		if err := work.Await(ctx, r.concluding); err != nil {
			return err
		}
		return r.stored(ctx, r.decided)
	}
	if begun {
		return r.stored(ctx, r.opened)
	}
	return nil
}

// State returns where a generation stands, provisional progress included. It sees
// every event and decision that was acknowledged before.
func (e *Engine) State(ctx context.Context, key domain.Key) (generation.State, error) {
	a, err := e.ask(ctx, Question{Key: key})
	if err != nil {
		return generation.State{}, err
	}
	s, _, err := e.peek(key, a)
	return s, err
}

// Exists fails with CodeNotFound if no event has come under this key.
func (e *Engine) Exists(ctx context.Context, key domain.Key) error {
	if known, _ := e.cfg.Results.Has(key); known || e.find(key) != nil { // State reports an error
		return nil
	}
	_, err := e.State(ctx, key)
	return err
}

// Peek is State without waiting for the inbox, and without asking another node.
func (e *Engine) Peek(key domain.Key) (generation.State, error) {
	s, _, err := e.peek(key, Answer{})
	return s, err
}

// peek reads from the generation's runner, which also has the draft, or else from
// Results and what its own node has answered.
func (e *Engine) peek(key domain.Key, a Answer) (s generation.State, d *draft.Draft, err error) {
	if r := e.find(key); r != nil && r.dropped.Load() == nil {
		d = new(draft.Draft)
		s, *d = r.snapshot()
	}
	// In a cluster, another node may have added to a decided generation, or have told
	// of a decision whose acknowledgement is still on its way to the runner.
	if d == nil || e.cfg.Cluster != nil {
		stored, err := e.cfg.Results.State(key)
		switch {
		case err == nil && d == nil:
			s = stored
		case err == nil && stored.Phase().Decided() && stored.Tip.N >= s.Tip.N:
			if s = stored; s.Erased != nil || d.Mark() != s.Draft {
				d = nil
			}
		case d != nil:
		case a.Running && domain.Is(err, domain.CodeNotFound):
			s.Key = key
		default:
			return s, nil, err
		}
	}
	if d == nil && s.Exists() && !s.Phase().Decided() {
		s.History, s.LastSeq = slices.Concat(s.History, a.Steps), a.LastSeq
	}
	s, err = e.Actions.Attach(e.Crew.Life, s)
	return s, d, err
}

// View returns a generation with its draft. With a wait, it holds for up to that
// long until the generation is decided.
func (e *Engine) View(ctx context.Context, key domain.Key, wait time.Duration) (generation.View, error) {
	held, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	// A wait that is cut short still gets its answer.
	return e.viewWhen(context.WithoutCancel(ctx), held, Question{Key: key}, func(a Answer) bool { return a.Running })
}

// Settled returns the view after the inbox up to pos: decided, if those events
// bring a decision.
func (e *Engine) Settled(ctx context.Context, key domain.Key, pos uint64) (generation.View, error) {
	view, err := e.viewWhen(ctx, ctx, Question{Key: key, Pos: pos}, func(a Answer) bool { return a.Running && a.Sealed })
	return view, cmp.Or(err, ctx.Err())
}

// viewWhen asks, and while the answer calls for it and held lasts, waits for the
// decision and asks again.
func (e *Engine) viewWhen(ctx, held context.Context, q Question, waits func(Answer) bool) (generation.View, error) {
	var decided <-chan struct{}
	for {
		a, err := e.ask(ctx, q)
		switch {
		case err == nil && held.Err() == nil && a.Behind:
		case err != nil || held.Err() != nil || !waits(a):
			if decided != nil && !a.Running {
				e.announce(q.Key) // nothing else would clear the channel away
			}
			if err != nil {
				return generation.View{}, err
			}
			return e.view(ctx, q.Key, a)
		case decided == nil || work.Closed(decided):
			decided = e.decision(q.Key) // and look again, in case it has just come
		default:
			// Asking again now and then brings word of a ledger that is stuck.
			round, cancel := context.WithTimeout(held, work.WriteWait)
			_ = work.Await(round, decided)
			cancel()
		}
	}
}

// decision returns a channel that is closed when a generation may have been decided.
func (e *Engine) decision(key domain.Key) <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.awaited[key] == nil {
		e.awaited[key] = make(chan struct{})
	}
	return e.awaited[key]
}

func (e *Engine) announce(key domain.Key) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if decided := e.awaited[key]; decided != nil {
		close(decided)
		delete(e.awaited, key)
	}
}

func (e *Engine) view(ctx context.Context, key domain.Key, a Answer) (generation.View, error) {
	s, held, err := e.peek(key, a)
	if err != nil {
		return generation.View{}, err
	} else if held != nil {
		return s.ViewWith(*held), nil
	}
	d, ok := s.ResultDraft()
	// The log may be a moment behind the node that writes it.
	want := max(a.Cursor, s.Draft.Cursor)
	for tries := 0; !ok && want > 0; tries++ {
		d, err = e.cfg.Drafts.Recall(ctx, s)
		fresh := e.cfg.Cluster != nil && (a.Running || time.Since(s.Last().At) < readWait)
		ok = err != nil || d.Cursor() >= want || !fresh || tries == 20 || !e.Crew.Pause(10*time.Millisecond)
	}
	return s.ViewWith(d), err
}
