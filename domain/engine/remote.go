package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// Question is a request to the node that runs a generation: the one with its
// connection, or else the one that folds the inbox. With only its Key set, it asks
// how far the generation has come.
type Question struct {
	Key domain.Key
	// Pos is a position of the inbox that should be folded first.
	Pos uint64 `json:",omitzero"`
	// Open begins the generation, and Cancel stops it.
	Open   *event.Open    `json:",omitzero"`
	Cancel *generation.By `json:",omitzero"`
	// Lend asks that the generation be kept free for a connection to the named node.
	Lend *string `json:",omitzero"`
}

// Answer is what the ledger does not know of a generation.
type Answer struct {
	// Elsewhere says that this node does not run it, or not yet.
	Elsewhere bool          `json:",omitzero"`
	Error     *domain.Error `json:",omitzero"`
	Created   bool          `json:",omitzero"`
	// Behind says that Pos has not been reached.
	Behind bool `json:",omitzero"`
	// Running says that it is undecided, and Sealed that it takes no more input.
	Running bool                    `json:",omitzero"`
	Sealed  bool                    `json:",omitzero"`
	Steps   []generation.Transition `json:",omitzero"`
	LastSeq int64                   `json:",omitzero"`
	Cursor  int                     `json:",omitzero"`
}

// Answer serves a question, from this node or from another.
func (e *Engine) Answer(ctx context.Context, q Question) Answer {
	a, err := e.answer(ctx, q)
	if errors.Is(err, errMoved) {
		return Answer{Elsewhere: true}
	} else if err != nil {
		return Answer{Error: domain.Public(err)}
	}
	return a
}

func (e *Engine) answer(ctx context.Context, q Question) (a Answer, err error) {
	r := e.find(q.Key)
	if r == nil && !e.leading.Load() || r != nil && r.dropped.Load() != nil {
		return a, errMoved
	}
	patience, cancel := context.WithTimeout(ctx, readWait)
	defer cancel()
	switch {
	case q.Open != nil:
		if r, a.Created, err = e.open(q.Key, *q.Open); r != nil {
			err = r.stored(ctx, r.opened)
		}
	case r != nil && !r.takesInbox():
	case !e.leading.Load(): // it is still being refolded
		return a, errMoved
	case q.Pos > 0:
		a.Behind = e.folded.Wait(patience, q.Pos) != nil
	default:
		_ = e.catchUp(patience) // under a backlog, answer with what has been folded
	}
	if r == nil && err == nil {
		r = e.find(q.Key)
	}
	switch {
	case err != nil || r == nil:
		return a, err
	case q.Cancel != nil:
		r.mu.Lock()
		r.cancel(domain.Requested, *q.Cancel)
		r.mu.Unlock()
		return a, r.stored(ctx, r.decided)
	case q.Lend != nil:
		if err = r.reserve(*q.Lend != e.node()); err == nil {
			err = r.stored(ctx, r.opened)
		}
	case q.Open != nil || r.waitsForCheckers():
	case q.Pos > 0:
		err = r.settle(ctx)
	default:
		_ = r.settle(patience)
	}
	r.report(&a)
	return a, err
}

// report takes mu.
func (r *runner) report(a *Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a.Running, a.Sealed = !r.state.Phase().Decided(), r.sealed
	if a.Running && r.state.Exists() {
		a.Steps, a.LastSeq = slices.Clone(r.progress.Steps), r.progress.LastSeq
		if r.e.cfg.Cluster != nil {
			r.show()
			a.Cursor = r.stage.Flush() // the asker reads the draft from the log
		}
	}
}

// ask has the node that runs a generation answer. Nobody runs one that is decided,
// and its answer is empty. Reads that follow see all that the answer rests on.
func (e *Engine) ask(ctx context.Context, q Question) (Answer, error) {
	if e.cfg.Cluster == nil {
		if q.Open == nil && e.find(q.Key) == nil {
			if known, err := e.cfg.Results.Has(q.Key); known || err != nil {
				return Answer{}, err
			}
		}
		return e.answer(ctx, q)
	}
	for until := time.Now().Add(work.WriteWait); ; {
		a, err := e.askOnce(ctx, q)
		switch {
		case err == nil && a.Error != nil:
			return a, a.Error
		case err == nil && !a.Elsewhere:
			return a, e.sync(ctx)
		case time.Now().After(until) || e.Crew.Intake.Err() != nil:
			return a, domain.Errorf(domain.CodeUnavailable, "no node answers for generation %s at the moment; it is safe to ask again", q.Key.ID)
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return a, ctx.Err()
		}
	}
}

func (e *Engine) askOnce(ctx context.Context, q Question) (Answer, error) {
	if err := e.sync(ctx); err != nil {
		return Answer{}, err
	}
	s, err := e.cfg.Results.State(q.Key)
	node := e.roster.Load().nodes[0]
	switch {
	case err != nil && !domain.Is(err, domain.CodeNotFound):
		return Answer{Error: domain.Public(err)}, nil
	case q.Open != nil:
	case s.Phase().Decided():
		return Answer{}, nil
	case s.Live && e.alive(s.Node):
		node = s.Node
	}
	var a Answer
	if node == e.node() {
		a = e.Answer(ctx, q)
	} else {
		// A node that has stopped in its tracks must not use up the whole wait.
		ctx, cancel := context.WithTimeout(ctx, 3*readWait)
		defer cancel()
		a, err = e.cfg.Cluster.Ask(ctx, node, q)
		if err != nil {
			return a, err
		}
	}
	// A leader that has yet to take over a dead node's generation knows nothing of it.
	if s.Exists() && !a.Running && a.Error == nil && q.Open == nil {
		if err := e.sync(ctx); err != nil {
			return a, err
		}
		s, _ = e.cfg.Results.State(q.Key) // it was there a moment ago
		a.Elsewhere = !s.Phase().Decided()
	}
	return a, nil
}
