package memory

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/projections/drafts"
)

// Frames holds draft frames.
type Frames struct {
	Faults Faults

	mu     sync.Mutex
	frames map[domain.Key][][]byte
}

var _ drafts.Log = (*Frames)(nil)

// Append implements drafts.Log.
func (f *Frames) Append(key domain.Key, frame []byte) error {
	return f.Faults.write(func() error {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.frames == nil {
			f.frames = map[domain.Key][][]byte{}
		}
		f.frames[key] = append(f.frames[key], bytes.Clone(frame))
		return nil
	})
}

// AppendLast implements drafts.Log.
func (f *Frames) AppendLast(_ context.Context, key domain.Key, frame []byte) error {
	return f.Append(key, frame)
}

// Read implements drafts.Log.
func (f *Frames) Read(ctx context.Context, key domain.Key, each func([]byte)) error {
	for _, frame := range f.Of(key) {
		each(frame)
	}
	return ctx.Err()
}

// Of returns a generation's frames.
func (f *Frames) Of(key domain.Key) [][]byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.frames[key])
}

// LoseTail drops a generation's newest n frames, as a crash does those not yet synced.
func (f *Frames) LoseTail(key domain.Key, n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if frames := f.frames[key]; frames != nil {
		f.frames[key] = frames[:max(len(frames)-n, 0)]
	}
}
