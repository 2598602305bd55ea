package drafts

import (
	"context"
	"sync"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
)

// A cluster drops the frames that come while it elects a leader, and other nodes know
// a draft only from the log. So the node with the stage fills the gaps.
const (
	mendEvery = 250 * time.Millisecond
	// mendFor is how long after a decision it tries, and others wait for that.
	mendFor = 15 * time.Second
)

// mender is the Log of a hub in a cluster.
type mender struct {
	Log
	hub *Hub
	// due has the keys for which a repair is planned.
	due sync.Map
}

// Append implements Log.
func (m *mender) Append(key domain.Key, frame []byte) error {
	err := m.hub.broadcast.Send(key, frame)
	if err != nil {
		m.lost(key)
	}
	return err
}

func (m *mender) lost(key domain.Key) {
	if _, planned := m.due.LoadOrStore(key, true); planned {
		return
	}
	time.AfterFunc(mendEvery, func() {
		m.due.Delete(key)
		if s := m.hub.find(key); s != nil && !s.mirrored && !s.mend(context.Background()) {
			m.lost(key)
		}
	})
}

// AppendLast implements Log. A draft that ends without a result has no other copy.
func (m *mender) AppendLast(ctx context.Context, key domain.Key, frame []byte) error {
	ctx, cancel := context.WithTimeout(ctx, mendFor)
	defer cancel()
	err := m.Log.AppendLast(ctx, key, frame)
	for s := m.hub.find(key); s != nil && !s.hasResult() && !s.mend(ctx); {
		if !pause(ctx, mendEvery) {
			return ctx.Err()
		}
	}
	return err
}

func (s *stage) hasResult() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return generation.Phase(s.status.State).HasResult()
}

// mend reports whether the log has all that was shown, and if not sends the rest.
func (s *stage) mend(ctx context.Context) (whole bool) {
	s.mu.Lock()
	due := s.shown.draft
	s.mu.Unlock()
	logged, err := s.hub.read(ctx, s.key, due.Mark())
	if err != nil || logged.Extends(due) {
		return err == nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range encode(s.shown.draft.After(logged), nil) {
		s.report(s.hub.frames.Append(s.key, f.JSON))
	}
	return false
}

// recallWhole is recall for viewers, who would take a draft that has just been decided
// for final while its last frames are on their way.
func (h *Hub) recallWhole(ctx context.Context, s generation.State) (draft.Draft, bool, error) {
	for wait := 5 * time.Millisecond; ; wait *= 2 {
		d, rebuilt, err := h.recall(ctx, s)
		if err != nil || h.broadcast == nil || s.Erased != nil || d.Cursor() >= s.Draft.Cursor || time.Since(s.Last().At) > mendFor {
			return d, rebuilt, err
		}
		if wait > time.Second || !pause(ctx, wait) {
			return d, false, errOnItsWay
		}
	}
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
