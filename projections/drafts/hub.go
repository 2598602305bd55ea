// Package drafts is the projection that viewers read.
//
// Each open generation has a stage, which cuts its growing draft into frames,
// writes them to the Log and wakes its viewers. Viewers pull from the stage at
// their own pace and have no queue, so a slow one costs nothing and slows nobody.
package drafts

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/generation"
)

// Log keeps frames, and passes them on to those who subscribe to it.
type Log interface {
	// Append does not wait for the frame to be stored.
	Append(key domain.Key, frame []byte) error
	// AppendLast returns once the frame, and so each one before it, can be read.
	AppendLast(ctx context.Context, key domain.Key, frame []byte) error
	// Read hands over the frames that are still kept, in order.
	Read(ctx context.Context, key domain.Key, each func(frame []byte)) error
}

// Hub holds the stages of one node.
type Hub struct {
	frames Log
	// broadcast is nil unless there are other nodes.
	broadcast Broadcast
	log       *slog.Logger

	watched, unwatched *pace

	mu     sync.Mutex
	stages map[domain.Key]*stage
}

var _ engine.Drafts = (*Hub)(nil)

// New makes a Hub.
func New(frames Log, log *slog.Logger) *Hub {
	return &Hub{frames: frames, log: log, watched: watchedPace(), unwatched: unwatchedPace(), stages: map[domain.Key]*stage{}}
}

// Begin implements engine.Drafts.
func (h *Hub) Begin(key domain.Key, shown draft.Draft) engine.Stage {
	s := h.newStage(key, shown, generation.State{}.Status(shown))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stages[key] = s
	return s
}

func (h *Hub) newStage(key domain.Key, shown draft.Draft, status draft.Status) *stage {
	return &stage{hub: h, key: key, pace: h.unwatched, draft: shown, status: status, shown: &edition{draft: shown, status: status, stale: make(chan struct{})}}
}

func (h *Hub) find(key domain.Key) *stage {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.stages[key]
}

// Recall implements engine.Drafts. The log may have lost its tail in a crash, or
// have aged out; a committed draft is then rebuilt from its result.
func (h *Hub) Recall(ctx context.Context, s generation.State) (draft.Draft, error) {
	d, _, err := h.recall(ctx, s)
	return d, err
}

func (h *Hub) recall(ctx context.Context, s generation.State) (d draft.Draft, rebuilt bool, err error) {
	d, err = h.read(ctx, s.Key, s.Draft)
	if err == nil && s.Original != nil && d.Mark() != s.Draft {
		if whole, ok := s.ResultDraft(); ok {
			return whole, true, nil
		}
	}
	return d, false, err
}

// read folds the log, up to the draft with the given mark if that comes. What follows
// it is from a node that did not know that it had been replaced.
func (h *Hub) read(ctx context.Context, key domain.Key, until draft.Mark) (d draft.Draft, err error) {
	err = h.frames.Read(ctx, key, func(data []byte) {
		var f draft.Frame
		if (d.Cursor() != until.Cursor || d.Mark() != until) && json.Unmarshal(data, &f) == nil {
			d.Apply(f)
		}
	})
	if err != nil {
		err = errors.Join(errOnItsWay, err)
	}
	return d, err
}

var errOnItsWay = domain.Errorf(domain.CodeUnavailable, "the draft cannot be read at the moment; it is safe to ask again")
