// Package journal is the engine's one way to the ledger. A write is a compare-and-set,
// and after a conflict or a doubt the writer reloads and decides again.
package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Errors of Ledger.Append.
var (
	// ErrConflict means that another record got in first: reload and decide again.
	ErrConflict = errors.New("the chain has moved on")
	// ErrTooLarge means that the record can never be stored.
	ErrTooLarge = domain.Errorf(domain.CodeLimit, "the record is too large for the ledger")
)

// Ledger is the only truth and the only lock.
type Ledger interface {
	// Append stores a record durably if the last one of its chain has the sequence
	// number after, or 0 for none. After an error other than the two above, the
	// Record may or may not have been stored.
	Append(ctx context.Context, h ledger.Header, data []byte, after uint64) (seq uint64, err error)
	// Load returns the chain to which a record with this header belongs.
	Load(ctx context.Context, h ledger.Header) ([]ledger.Entry, error)
}

// Journal writes to a Ledger until each write's fate is known.
type Journal struct {
	Ledger
	life context.Context
	log  *slog.Logger
	// troubled counts the writes that have failed and are being tried again.
	troubled atomic.Int64
	// policies has the policy versions that have been read.
	policies sync.Map
}

// New makes a Journal that gives up its writes when life ends.
func New(life context.Context, l Ledger, log *slog.Logger) *Journal {
	return &Journal{Ledger: l, life: life, log: log}
}

// Troubled reports whether the ledger cannot be written at the moment.
func (j *Journal) Troubled() bool { return j.troubled.Load() > 0 }

// Persist makes attempts to decide and append until one succeeds or its error is
// final. A conflict and a write whose fate is unknown are handled alike: reload, and
// decide again. If the write did land, the command now changes nothing.
func (j *Journal) Persist(reload, attempt func() error) error {
	first, troubled := true, false
	_, err := backoff.Retry(j.life, func() (none struct{}, err error) {
		if !first {
			err = reload()
		}
		if first = false; err == nil {
			err = attempt()
		}
		if _, isFinal := errors.AsType[*backoff.PermanentError](err); err != nil && !isFinal && !errors.Is(err, ErrConflict) && !troubled {
			if troubled = true; j.troubled.Add(1) == 1 && j.life.Err() == nil {
				j.log.Error("the ledger cannot be written; new generations are refused until it can", "error", err)
			}
		}
		return none, err
	}, backoff.WithMaxElapsedTime(0), backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: 5 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second,
	}))
	if troubled {
		j.troubled.Add(-1)
	}
	return err
}

// Final marks an error that no further attempt would cure.
func Final(err error) error { return backoff.Permanent(err) }

// Sealer is a record of any type.
type Sealer interface {
	Seal(ledger.Salt) ([]byte, error)
}

// Store makes one attempt to store a record after the one with sequence number after.
func (j *Journal) Store(rec Sealer, h ledger.Header, after uint64) (uint64, error) {
	data, err := rec.Seal(newSalt())
	if err != nil {
		return 0, Final(err)
	}
	seq, err := j.Append(j.life, h, data, after)
	if errors.Is(err, ErrTooLarge) {
		return 0, Final(err)
	}
	return seq, err
}

// Put is one attempt to store a record that no state machine has decided.
func Put(ctx context.Context, l Ledger, h ledger.Header, content any, after uint64) error {
	data, _, err := ledger.Seal(h, content, newSalt())
	if err == nil {
		_, err = l.Append(ctx, h, data, after)
	}
	return err
}

func newSalt() (salt ledger.Salt) {
	rand.Read(salt[:])
	return salt
}
