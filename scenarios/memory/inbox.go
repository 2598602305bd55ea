package memory

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
)

// Inbox holds raw events.
type Inbox struct {
	Faults Faults
	// Delivery stalls Follow, so that a backlog builds up.
	Delivery Gate

	mu       sync.Mutex
	messages []engine.Message
	shelf    []engine.Message
	trimmed  uint64
	// grown is closed by the next Append.
	grown chan struct{}
}

var _ engine.Inbox = (*Inbox)(nil)

// Append implements engine.Inbox.
func (in *Inbox) Append(_ context.Context, key domain.Key, lines []byte) (pos uint64, err error) {
	err = in.Faults.write(func() error {
		in.mu.Lock()
		defer in.mu.Unlock()
		pos = in.trimmed + uint64(len(in.messages)) + 1
		in.messages = append(in.messages, engine.Message{Key: key, Data: bytes.Clone(lines), Pos: pos, At: time.Now()})
		if in.grown != nil {
			close(in.grown)
			in.grown = nil
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return pos, nil
}

// Follow implements engine.Inbox.
func (in *Inbox) Follow(ctx context.Context, fold func(engine.Message)) error {
	for pos := uint64(0); in.Delivery.pass(ctx) == nil; {
		m, grown := in.after(pos)
		if grown == nil {
			fold(m)
			pos = m.Pos
			continue
		}
		select {
		case <-grown:
		case <-ctx.Done():
		}
	}
	return nil
}

// after returns the first message past pos, or else a channel on which to wait.
func (in *Inbox) after(pos uint64) (engine.Message, <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if i := max(pos, in.trimmed) - in.trimmed; i < uint64(len(in.messages)) {
		return in.messages[i], nil
	}
	if in.grown == nil {
		in.grown = make(chan struct{})
	}
	return engine.Message{}, in.grown
}

// Last implements engine.Inbox.
func (in *Inbox) Last(ctx context.Context) (uint64, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.messages) == 0 {
		return 0, ctx.Err()
	}
	return in.messages[len(in.messages)-1].Pos, ctx.Err()
}

// Trim implements engine.Inbox.
func (in *Inbox) Trim(_ context.Context, pos uint64) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	for len(in.messages) > 0 && in.messages[0].Pos < pos {
		in.messages = in.messages[1:]
		in.trimmed++
	}
	return nil
}

// Size implements engine.Inbox.
func (in *Inbox) Size(context.Context) (size int64, err error) {
	for _, m := range in.Messages() {
		size += int64(len(m.Data))
	}
	return size, nil
}

// Shelve implements engine.Inbox.
func (in *Inbox) Shelve(_ context.Context, pos uint64, keys map[domain.Key]bool) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, m := range in.messages {
		if m.Pos < pos && keys[m.Key] {
			in.shelf = append(in.shelf, engine.Message{Key: m.Key, Data: m.Data, At: m.At})
		}
	}
	return nil
}

// Shelved implements engine.Inbox.
func (in *Inbox) Shelved(_ context.Context, fold func(engine.Message)) error {
	for _, m := range in.Shelf() {
		fold(m)
	}
	return nil
}

// Release implements engine.Inbox.
func (in *Inbox) Release(_ context.Context, except map[domain.Key]bool) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.shelf = slices.DeleteFunc(in.shelf, func(m engine.Message) bool { return !except[m.Key] })
	return nil
}

// Shelf returns what is on the shelf.
func (in *Inbox) Shelf() []engine.Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.shelf)
}

// Messages returns what has not been trimmed.
func (in *Inbox) Messages() []engine.Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.messages)
}

// LoseTail drops the newest n messages, as a crash does those not yet synced.
// Their positions are used again, so nobody may be following.
func (in *Inbox) LoseTail(n int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.messages = in.messages[:max(len(in.messages)-n, 0)]
}
