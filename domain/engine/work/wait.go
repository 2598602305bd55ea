package work

import (
	"context"
	"errors"
	"time"

	"github.com/draftgate/draftgate/domain"
)

// Await waits until done is closed. That wins over the end of ctx.
func Await(ctx context.Context, done <-chan struct{}) error {
	if Closed(done) {
		return nil
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Closed does not wait.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// WriteWait is how long a caller waits for the ledger. The write goes on.
const WriteWait = 15 * time.Second

// Confirmed is Await for a caller who waits for a write, but not for ever.
func Confirmed(ctx context.Context, done <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, WriteWait)
	defer cancel()
	if err := Await(ctx, done); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return domain.Errorf(domain.CodeUnavailable, "the ledger has not confirmed the write yet; it is safe to ask again")
}

// Detached runs a write in the background, so that a caller who leaves cannot cut it
// short, and waits for its result.
func Detached[T any](ctx context.Context, spawn func(func()), write func() (T, error)) (T, error) {
	var result, none T
	var err error
	done := make(chan struct{})
	spawn(func() {
		defer close(done)
		result, err = write()
	})
	if err := Confirmed(ctx, done); err != nil {
		return none, err
	}
	return result, err
}

// Turn is a lock that is held across waits for the ledger.
type Turn chan struct{}

// NewTurn makes a Turn that is free.
func NewTurn() Turn { return make(Turn, 1) }

// Take waits for the turn.
func (t Turn) Take() { t <- struct{}{} }

// Give frees it.
func (t Turn) Give() { <-t }

// MaxDelay is the longest Delay.
const MaxDelay = time.Minute

// Delay is the pause after n tries.
func Delay(n int) time.Duration { return min(100*time.Millisecond<<min(n, 16), MaxDelay) }
