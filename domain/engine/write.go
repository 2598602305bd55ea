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
	e.spawn(func() { then(write()) })
}

// record is Engine.record for the runner's generation. It takes mu.
func (r *runner) record(cmd generation.Command) error {
	r.writing.take()
	defer r.writing.give()
	s, err := r.e.record(r.state, cmd) // only a writer changes r.state
	if err == nil {
		r.mu.Lock()
		r.state = s
		r.mu.Unlock()
	}
	return err
}

// record decides a command, stores the outcome, and returns the state after it.
func (e *Engine) record(s generation.State, cmd generation.Command) (generation.State, error) {
	var sent *generation.Record
	err := e.persist(func() (err error) {
		s, err = e.load(e.life, s.Key)
		return err
	}, func() (err error) {
		if sent != nil && s.Tip.Hash == sent.Hash {
			return nil
		}
		if sent, err = generation.Decide(s, cmd); sent == nil {
			return final(err)
		}
		if sent.Seq, err = e.append(sent, sent.Header, s.Tip.Seq); err == nil {
			s = generation.Evolve(s, *sent)
		}
		return err
	})
	return s, err
}

// persist makes attempts to decide and append until one succeeds or its error is
// final. A conflict and a write whose fate is unknown are handled alike: reload, and
// decide again. If the write did land, the command now changes nothing.
func (e *Engine) persist(reload, attempt func() error) error {
	first, troubled := true, false
	_, err := backoff.Retry(e.life, func() (none struct{}, err error) {
		if !first {
			err = reload()
		}
		if first = false; err == nil {
			err = attempt()
		}
		if _, isFinal := errors.AsType[*backoff.PermanentError](err); err != nil && !isFinal && !errors.Is(err, ErrConflict) && !troubled {
			if troubled = true; e.troubled.Add(1) == 1 && e.life.Err() == nil {
				e.cfg.Log.Error("the ledger cannot be written; new generations are refused until it can", "error", err)
			}
		}
		return none, err
	}, backoff.WithMaxElapsedTime(0), backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: 5 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second,
	}))
	if troubled {
		e.troubled.Add(-1)
	}
	return err
}

// final marks an error that no further attempt would cure.
func final(err error) error { return backoff.Permanent(err) }

// sealer is a record of any type.
type sealer interface {
	Seal(ledger.Salt) ([]byte, error)
}

// append makes one attempt to store a record after the one with sequence number after.
func (e *Engine) append(rec sealer, h ledger.Header, after uint64) (uint64, error) {
	data, err := rec.Seal(newSalt())
	if err != nil {
		return 0, final(err)
	}
	seq, err := e.cfg.Ledger.Append(e.life, h, data, after)
	if errors.Is(err, ErrTooLarge) {
		return 0, final(err)
	}
	return seq, err
}

// turn is a lock that is held across waits for the ledger.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take() { t <- struct{}{} }
func (t turn) give() { <-t }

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

// drop gives up a generation that this runner can never decide, as when another node
// has taken it, and tells all who wait for it why. The runner stays until the record
// seq is projected. It takes mu.
func (r *runner) drop(cause error, seq uint64) {
	e := r.e
	if !r.retire(cause) || e.life.Err() != nil { // the next start takes it up
		return
	}
	if !errors.Is(cause, errMoved) {
		e.cfg.Log.Warn("gave up a generation", "generation", r.key.ID, "error", cause)
	}
	r.stage.Leave()
	if seq == 0 {
		r.forget(0)
	} else {
		e.spawn(func() { r.forget(seq) })
	}
}

// retire ends the runner's work, with a cause unless its decision is stored. It
// reports whether this call was the first, and takes mu.
func (r *runner) retire(cause error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if closed(r.decided) {
		return false
	}
	if cause != nil {
		r.dropped.Store(&cause)
	}
	r.freeze()
	r.e.undecided.Add(-1)
	close(r.decided)
	r.e.announce(r.key)
	return true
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
	if err := confirmed(ctx, done); err != nil {
		return err
	}
	return r.await(ctx, done)
}

func confirmed(ctx context.Context, done <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, writeWait)
	defer cancel()
	if err := await(ctx, done); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return domain.Errorf(domain.CodeUnavailable, "the ledger has not confirmed the write yet; it is safe to ask again")
}

// detached runs a write in the background, so that a caller who leaves cannot cut it
// short, and waits for its result.
func detached[T any](ctx context.Context, spawn func(func()), write func() (T, error)) (T, error) {
	var result, none T
	var err error
	done := make(chan struct{})
	spawn(func() {
		defer close(done)
		result, err = write()
	})
	if err := confirmed(ctx, done); err != nil {
		return none, err
	}
	return result, err
}
