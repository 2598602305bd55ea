package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/assembly"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// runner is one generation in memory. It has no goroutine: whoever brings an
// event does the work under mu, and ledger writes happen in the background.
// Methods need mu unless they say otherwise.
type runner struct {
	e     *Engine
	key   domain.Key
	stage Stage

	// opened closes when the first record is stored, stopped when no more input is
	// taken, concluding when the decision is made, and decided when it is stored.
	opened, stopped, concluding, decided chan struct{}
	// writing keeps to one ledger write at a time.
	writing work.Turn
	dropped atomic.Pointer[error]

	mu    sync.Mutex
	state generation.State
	// fields is nil until the open event has been seen.
	fields *event.Open
	terms
	window   assembly.Window
	output   *assembly.Assembly
	progress generation.Progress
	// recalled is what viewers had before a restart.
	recalled draft.Draft

	// lent says that the connection is to another node, which is about to take over.
	live, lent bool
	// call is set for a generation of the gateway, and free if it costs nothing.
	call *Call
	free bool
	// held keeps the draft back for a checker's verdict. consulting is set while
	// checkers are asked, and abort gives up on them.
	held, consulting bool
	abort            context.CancelFunc
	// sealed is set with stopped. Until concluded is set too, a cancel can win.
	sealed, concluded bool

	// began, heard and stuck are when the first and the latest event came, and
	// since when the window has waited for the seq that it now lacks.
	began, heard, stuck time.Time
	// firstPos is the oldest inbox message that a restart would need, or 0.
	firstPos uint64
}

func (e *Engine) newRunner(s generation.State, recalled draft.Draft) *runner {
	e.undecided.Add(1)
	return &runner{
		e: e, key: s.Key, state: s, writing: work.NewTurn(), recalled: recalled, stage: e.cfg.Drafts.Begin(s.Key, recalled),
		opened: make(chan struct{}), stopped: make(chan struct{}), concluding: make(chan struct{}), decided: make(chan struct{}),
	}
}

// setUp readies the runner for deltas. terms is empty if it will take none.
func (r *runner) setUp(fields event.Open, t terms) {
	r.fields, r.terms = &fields, t
	r.window.Open()
	if t.contract != nil {
		r.output = assembly.New(t.policy, t.contract.Structured(), &r.e.cfg.Limits)
		r.held = t.policy.HoldsDraft()
	}
}

// hear notes a sign of life.
func (r *runner) hear(at time.Time) {
	if r.began.IsZero() {
		r.began = at
	}
	if at.After(r.heard) {
		r.heard = at
	}
}

// offer takes a delta or an end in any order.
func (r *runner) offer(ev *event.Event, at time.Time) {
	switch arrival, fault := r.window.Offer(ev, &r.e.cfg.Limits); {
	case fault != nil:
		r.end(generation.Fail(fault))
	case arrival == assembly.Repeat:
		r.e.duplicates.Add(1)
	case arrival == assembly.Due:
		r.accept(ev, at)
		r.drain(at)
	case r.window.Waiting() == 1:
		r.stuck = at
	}
}

// drain accepts the events that no longer wait for anything.
func (r *runner) drain(at time.Time) {
	for r.stuck = at; !r.sealed && r.window.Waiting() > 0; {
		ev, ok := r.window.Pop()
		if !ok {
			return
		}
		r.accept(&ev, at)
	}
}

// accept takes the next event in order.
func (r *runner) accept(ev *event.Event, at time.Time) {
	r.progress.LastSeq++
	if ev.End != nil {
		r.finish(ev.End, at)
		return
	}
	if r.progress.Steps == nil {
		r.step(generation.Buffered, at)
	}
	if fault := r.output.Add(&ev.Delta); fault != nil {
		r.end(generation.Fail(fault))
	}
}

func (r *runner) step(to generation.Phase, at time.Time) {
	r.progress.Steps = append(r.progress.Steps, generation.Transition{State: to, At: at.UTC()})
}

// draft is what viewers may see. A refold stays behind the recalled draft until
// it has overtaken it, so that a restart takes back no text.
func (r *runner) draft() draft.Draft {
	if r.output == nil || r.held || r.output.Draft().Cursor() < r.recalled.Cursor() {
		return r.recalled
	}
	return r.output.Draft()
}

// show hands the draft to viewers. Nothing leaves before the first record has
// won, and after the conclusion only what that records.
func (r *runner) show() {
	if !r.state.Exists() || r.concluded {
		return
	}
	d := r.draft()
	status := r.state.Status(d)
	if n := len(r.progress.Steps); n > 0 {
		status.State = string(r.progress.Steps[n-1].State)
	}
	r.stage.Show(d, status)
}

// snapshot returns the state with the progress that is still provisional. It
// takes mu.
func (r *runner) snapshot() (generation.State, draft.Draft) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.state
	if !s.Exists() {
		return s, draft.Draft{}
	}
	if !s.Phase().Decided() {
		s.History, s.LastSeq = slices.Concat(s.History, r.progress.Steps), r.progress.LastSeq
	}
	return s, r.draft()
}
