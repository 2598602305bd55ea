package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// spawnWrite runs a ledger write in the background, and then what follows it.
func (e *Engine) spawnWrite(write func() error, then func(error)) {
	e.writesBegun.Add(1)
	e.spawn(func() {
		err := write()
		e.written.Rise(e.writesEnded.Add(1))
		then(err)
	})
}

// record decides a command and stores the outcome. It takes mu.
//
// A conflict and a write whose fate is unknown are handled alike: reload, and
// decide again. If the write did land, the command now changes nothing.
func (r *runner) record(cmd generation.Command) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	e, stale := r.e, false
	s := r.state // only a writer changes it
	_, err := backoff.Retry(e.life, func() (none struct{}, err error) {
		if stale {
			if s, err = e.load(e.life, s.Key); err != nil {
				return none, err
			}
		}
		stale = true
		s, err = e.append(s, cmd)
		return none, err
	}, backoff.WithMaxElapsedTime(0), backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: 5 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second,
	}))
	if err == nil {
		e.trouble.Store(nil)
		r.mu.Lock()
		r.state = s
		r.mu.Unlock()
	}
	return err
}

// append makes one attempt, and returns the state that follows.
func (e *Engine) append(s generation.State, cmd generation.Command) (generation.State, error) {
	rec, err := generation.Decide(s, cmd)
	if rec == nil {
		return s, backoff.Permanent(err)
	}
	data, err := rec.Seal(newSalt())
	if err != nil {
		return s, backoff.Permanent(err)
	}
	switch rec.Seq, err = e.cfg.Ledger.Append(e.life, rec.Header, data, s.Tip.Seq); {
	case err == nil:
		return generation.Evolve(s, *rec), nil
	case errors.Is(err, ErrTooLarge):
		return s, backoff.Permanent(err)
	case !errors.Is(err, ErrConflict) && e.trouble.Swap(&err) == nil:
		e.cfg.Log.Error("the ledger cannot be written; new generations are refused until it can", "error", err)
	}
	return s, err
}

// load folds a generation from the ledger itself.
func (e *Engine) load(ctx context.Context, key domain.Key) (generation.State, error) {
	entries, err := e.Records(ctx, key)
	if err != nil {
		return generation.State{Key: key}, err
	}
	return generation.Fold(key, entries)
}

func newSalt() (salt ledger.Salt) {
	rand.Read(salt[:])
	return salt
}

// writeWait is how long a caller waits for the ledger. The write goes on.
const writeWait = 15 * time.Second

// stored waits for a channel that a ledger write closes.
func (e *Engine) stored(ctx context.Context, done <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, writeWait)
	defer cancel()
	if err := await(ctx, done); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return domain.Errorf(domain.CodeUnavailable, "the ledger has not confirmed the write yet; it is safe to ask again")
}
