package drafts

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
)

// Broadcast carries the frames that other nodes append. It may lose some.
type Broadcast interface {
	// Subscribe returns once no later frame can be missed for want of it.
	Subscribe(key domain.Key, each func(frame []byte)) (stop func(), err error)
	// Send is Log.Append, and tells the function given to OnLoss of each frame that
	// may not have been stored.
	Send(key domain.Key, frame []byte) error
	OnLoss(lost func(domain.Key))
}

// Mirror lets the hub serve drafts whose stage is on another node.
func (h *Hub) Mirror(b Broadcast) {
	m := &mender{Log: h.frames, hub: h}
	h.broadcast, h.frames = b, m
	b.OnLoss(m.lost)
}

const (
	// A mirror does not know whether anyone still watches, so it ends after a while.
	// Viewers then watch again, and make a new one.
	mirrorFor = time.Minute
	// mirrorSilence is how long it trusts that no frame was lost.
	mirrorSilence = 5 * time.Second
)

// mirror is a viewer of the draft subject that shows what it sees on a stage of its
// own, so that all of a node's viewers of one draft share one subscription.
type mirror struct {
	*stage
	states States
	frames chan []byte
}

func (h *Hub) mirror(ctx context.Context, states States, key domain.Key) (*stage, error) {
	m := mirror{states: states, frames: make(chan []byte, 64)}
	stop, err := h.broadcast.Subscribe(key, func(frame []byte) {
		select {
		case m.frames <- frame:
		default: // the gap shows
		}
	})
	if err != nil {
		return nil, err
	}
	d, status, err := h.fetch(ctx, states, key)
	if err != nil {
		stop()
		return nil, err
	}
	m.stage = h.newStage(key, d, status)
	m.mirrored = true

	h.mu.Lock()
	defer h.mu.Unlock()
	if first := h.stages[key]; first != nil {
		stop()
		return first, nil
	}
	h.stages[key] = m.stage
	go func() {
		defer stop()
		m.follow(d, status)
	}()
	return m.stage, nil
}

// fetch reads the state and then the log, which is therefore no older.
func (h *Hub) fetch(ctx context.Context, states States, key domain.Key) (draft.Draft, draft.Status, error) {
	s, err := states.State(ctx, key)
	if err != nil {
		return draft.Draft{}, draft.Status{}, err
	}
	d, _, err := h.recallWhole(ctx, s)
	return d, s.Status(d), err
}

func (m mirror) follow(d draft.Draft, status draft.Status) {
	defer m.Leave()
	ctx, cancel := context.WithTimeout(context.Background(), mirrorFor)
	defer cancel()
	for !action.Final(status) {
		var f draft.Frame
		fits := false
		select {
		case data := <-m.frames:
			fits = json.Unmarshal(data, &f) == nil && d.Apply(f)
		case <-time.After(mirrorSilence):
		case <-ctx.Done():
			return
		}
		switch {
		case !fits:
			newer, now, err := m.hub.fetch(ctx, m.states, m.key)
			if err != nil {
				return
			}
			// A replica may answer from the past.
			if status = now; !d.Extends(newer) || generation.Phase(now.State).Decided() {
				d = newer
			}
		case f.Status != nil:
			status = *f.Status
		case status.State == string(generation.Received):
			status.State = string(generation.Buffered)
		}
		status.Cursor = d.Cursor()
		m.Show(d, status)
		m.Flush()
	}
}
