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

// drop gives up a generation whose record can never be stored, as when another
// node has taken its id, and tells all who wait for it why. It takes mu.
func (r *runner) drop(cause error) {
	r.mu.Lock()
	if r.dropped.Load() != nil {
		r.mu.Unlock()
		return
	}
	r.dropped.Store(&cause)
	r.freeze()
	s, d := r.state, r.recalled
	r.mu.Unlock()
	e := r.e
	e.open.Add(-1)
	close(r.decided)
	if e.life.Err() == nil { // otherwise the next start takes it up
		e.cfg.Log.Warn("gave up a generation", "generation", r.key.ID, "error", cause)
		r.stage.End(e.life, d, s.Status(d))
		e.forget(r.key)
	}
}

// await waits for a channel that a ledger write closes, unless the runner is dropped.
func (r *runner) await(ctx context.Context, done <-chan struct{}) error {
	if err := await(ctx, done); err != nil {
		return err
	}
	if cause := r.dropped.Load(); cause != nil {
		return *cause
	}
	return nil
}

// writeWait is how long a caller waits for the ledger. The write goes on.
const writeWait = 15 * time.Second

// stored is await for a caller, who does not wait for ever.
func (r *runner) stored(ctx context.Context, done <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, writeWait)
	defer cancel()
	if err := r.await(ctx, done); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return domain.Errorf(domain.CodeUnavailable, "the ledger has not confirmed the write yet; it is safe to ask again")
}
