package drafts

import (
	"context"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
)

// States says where generations stand.
type States interface {
	State(ctx context.Context, key domain.Key) (generation.State, error)
}

// Viewer follows one draft. It holds nothing that needs releasing.
type Viewer struct {
	stage *stage
	seen  *edition
}

// Watch begins to follow a draft. It returns the frames since the cursor from,
// the last of which is a state.
func (h *Hub) Watch(ctx context.Context, states States, key domain.Key, from int) (*Viewer, []Encoded, error) {
	state, err := states.State(ctx, key)
	if err != nil {
		return nil, nil, err
	}
	s := h.find(key)
	if s == nil && h.broadcast != nil && !action.Final(state.Status(draft.Draft{})) {
		if s, err = h.mirror(ctx, states, key); err != nil {
			return nil, nil, err
		}
	}
	if s != nil && state.Erased == nil {
		s.mu.Lock()
		e := s.asked()
		s.mu.Unlock()
		return &Viewer{s, e}, encode(e.draft.Since(from), &e.status), nil
	}
	if !state.Phase().Decided() { // it has been since, or its stage would still be there
		if state, err = states.State(ctx, key); err != nil {
			return nil, nil, err
		}
	}
	frames, err := h.replay(ctx, state, from)
	return &Viewer{seen: &edition{}}, frames, err
}

// replay serves a draft that has left its stage.
func (h *Hub) replay(ctx context.Context, s generation.State, from int) ([]Encoded, error) {
	d, rebuilt, err := h.recallWhole(ctx, s)
	if rebuilt && from != d.Cursor() {
		from = 0 // its kinds may be in another order than the viewer's
	}
	status := s.Status(d)
	return encode(d.Since(from), &status), err
}

// More returns a channel that is closed once Next has frames, or nil if the
// viewer has had the last one.
func (v *Viewer) More() <-chan struct{} { return v.seen.stale }

// Next returns the frames that the viewer has not had.
func (v *Viewer) Next() []Encoded {
	v.stage.mu.Lock()
	now, before := v.stage.shown, v.seen
	v.stage.mu.Unlock()
	if v.seen = now; now.number == before.number+1 {
		return now.frames
	}
	return now.after(before)
}
