package work

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// Watermark is a position that only rises, and for which one can wait. The zero
// value is at 0.
type Watermark struct {
	mu sync.Mutex
	at uint64
	// waiters is sorted, so that a rise wakes only those whom it concerns.
	waiters []waiter
}

type waiter struct {
	pos     uint64
	reached chan struct{}
}

// At returns the position.
func (w *Watermark) At() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.at
}

// Rise moves the position up to pos.
func (w *Watermark) Rise(pos uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.at = max(w.at, pos)
	for len(w.waiters) > 0 && w.waiters[0].pos <= w.at {
		close(w.waiters[0].reached)
		w.waiters = w.waiters[1:]
	}
}

// Reset goes back to 0, for a log that will be read again from its start.
func (w *Watermark) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.at = 0
}

// Wait returns once the position is at least pos, or with ctx's error.
func (w *Watermark) Wait(ctx context.Context, pos uint64) error {
	w.mu.Lock()
	if w.at >= pos {
		w.mu.Unlock()
		return nil
	}
	i, found := slices.BinarySearchFunc(w.waiters, pos, func(x waiter, pos uint64) int { return cmp.Compare(x.pos, pos) })
	if !found {
		w.waiters = slices.Insert(w.waiters, i, waiter{pos, make(chan struct{})})
	}
	reached := w.waiters[i].reached
	w.mu.Unlock()
	return Await(ctx, reached)
}
