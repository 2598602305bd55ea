package drafts

import (
	"context"
	"sync"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
)

// stage shows one open generation.
type stage struct {
	hub *Hub
	key domain.Key
	// mirrored says that another node writes the log.
	mirrored bool

	mu sync.Mutex
	// draft and status are the engine's latest word; shown is what viewers have.
	draft  draft.Draft
	status draft.Status
	final  bool
	pace   *pace
	queued bool
	shown  *edition
}

// edition is the draft at one cut. It never changes.
type edition struct {
	number int
	draft  draft.Draft
	status draft.Status
	// frames lead here from the edition before, and are encoded once for all.
	frames []Encoded
	// stale is closed when there is a newer edition. It is nil in the last.
	stale chan struct{}
}

// Encoded is a frame in its wire form.
type Encoded struct {
	Type string
	// To is the cursor after a delta.
	To   int
	JSON []byte
}

// encode prepares deltas, and then a state frame if there is one.
func encode(deltas []draft.Frame, status *draft.Status) []Encoded {
	out := make([]Encoded, 0, len(deltas)+1)
	for _, f := range deltas {
		out = append(out, Encoded{f.Type, f.To, f.Encode()})
	}
	if status != nil {
		out = append(out, Encoded{Type: draft.TypeState, JSON: draft.Frame{Type: draft.TypeState, Status: status}.Encode()})
	}
	return out
}

// after returns the frames for a viewer who has an earlier edition.
func (e *edition) after(earlier *edition) []Encoded {
	status := &e.status
	if e.stale != nil && e.status.Same(earlier.status) {
		status = nil
	}
	return encode(e.draft.After(earlier.draft), status)
}

// Show implements engine.Stage. The first content goes out at once, and so does
// news of actions.
func (s *stage) Show(d draft.Draft, status draft.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draft, s.status = d, status
	switch {
	case s.shown.status.Cursor == 0 && status.Cursor > 0, len(status.Actions) > 0:
		s.cut()
	case !s.queued && s.behind():
		s.queued = true
		s.pace.queue(s)
	}
}

// End implements engine.Stage.
func (s *stage) End(ctx context.Context, d draft.Draft, status draft.Status) {
	s.mu.Lock()
	s.draft, s.status, s.final = d, status, true
	s.cut()
	frames := s.shown.frames
	s.mu.Unlock()

	s.report(s.hub.frames.AppendLast(ctx, s.key, frames[len(frames)-1].JSON))
	s.remove()
}

// Flush implements engine.Stage.
func (s *stage) Flush() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked().status.Cursor
}

// asked returns the draft as it is now, for someone who will go on watching. Cutting
// here leaves them where the next frame will begin. It needs mu.
func (s *stage) asked() *edition {
	if s.pace != s.hub.watched {
		s.pace, s.queued = s.hub.watched, false
	}
	s.cut()
	return s.shown
}

// Leave implements engine.Stage.
func (s *stage) Leave() {
	s.remove()
	s.mu.Lock()
	defer s.mu.Unlock()
	if before := s.shown; before.stale != nil {
		s.shown = &edition{number: before.number + 1, draft: before.draft, status: before.status}
		close(before.stale)
	}
}

func (s *stage) remove() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	if s.hub.stages[s.key] == s {
		delete(s.hub.stages, s.key)
	}
}

// behind needs mu.
func (s *stage) behind() bool {
	return s.status.Cursor != s.shown.status.Cursor || !s.status.Same(s.shown.status)
}

// cut makes an edition of whatever is new. It needs mu.
func (s *stage) cut() {
	before := s.shown
	if before.stale == nil || !s.final && !s.behind() && s.draft.Extends(before.draft) {
		return
	}
	s.shown = &edition{number: before.number + 1, draft: s.draft, status: s.status}
	if !s.final {
		s.shown.stale = make(chan struct{})
	}
	s.shown.frames = s.shown.after(before)
	for _, f := range s.shown.frames {
		// End stores the last state itself, and those before the commit say nothing
		// that a delta does not.
		if !s.mirrored && (f.Type == draft.TypeDelta || !s.final && len(s.status.Actions) > 0) {
			s.report(s.hub.frames.Append(s.key, f.JSON))
		}
	}
	close(before.stale)
}

// report notes a lost frame. Viewers notice the gap and catch up.
func (s *stage) report(err error) {
	if err != nil {
		s.hub.log.Warn("a draft frame was not stored", "generation", s.key.ID, "error", err)
	}
}
