// Package results is the ledger's projection in bbolt: generations by id, lists
// of them, and the feed of committed records.
//
// Nothing here is the truth. The file holds its own position in the ledger, is
// written in batches together with it, and can be deleted at any time.
package results

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Source is the ledger, as a projection reads it.
type Source interface {
	// Last is the sequence number of the newest record.
	Last(ctx context.Context) (uint64, error)
	// Read hands over the records from the sequence number from to the newest.
	Read(ctx context.Context, from uint64, each func(ledger.Entry) error) error
	// Follow is Read, but goes on with new records until ctx ends.
	Follow(ctx context.Context, from uint64, each func(ledger.Entry) error) error
}

// Store is an open projection.
type Store struct {
	db     *bolt.DB
	path   string
	source Source
	log    *slog.Logger

	stop    context.CancelFunc
	running sync.WaitGroup

	// received is the newest record in the batch, and projected the newest in the file.
	received, projected work.Watermark
	// trouble is why the last batch could not be written.
	trouble  atomic.Pointer[error]
	listener atomic.Pointer[Listener]

	// reading is shared by read transactions, and taken whole to overwrite free pages.
	reading   sync.RWMutex
	scrubbing sync.Mutex
	// tombstones is the end of the last batch written that had one.
	tombstones work.Watermark

	mu    sync.Mutex
	batch batch
}

var _ engine.Results = (*Store)(nil)

// change is a record on its way into the file.
type change struct {
	generation.Record
	data []byte
	// action is set for a record of a register, of which Record has only the header.
	action *action.Record
	// swept are the tombstones that a ledger.Swept record names.
	swept []uint64
}

// Open opens the projection at path, or builds it if there is none. It returns
// once the projection has caught up, and keeps it up to date until Close.
func Open(ctx context.Context, path string, source Source, log *slog.Logger) (*Store, error) {
	s := &Store{path: path, source: source, log: log}
	if err := Remove(path + unfinished); err != nil {
		return nil, err
	}
	if err := s.open(); err != nil {
		return nil, err
	}
	if err := s.catchUp(ctx); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.running.Go(func() { s.follow(ctx) })
	s.running.Go(func() { s.flushLazily(ctx) })
	s.running.Go(func() { s.scrubLazily(ctx) })
	return s, nil
}

// Remove deletes the projection at path, so that Open builds it anew.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Close writes the last batch and closes the file.
func (s *Store) Close() error {
	s.stop()
	s.running.Wait()
	return errors.Join(s.flush(), s.Scrub(), s.db.Close())
}

// Position is the sequence number of the last record in the file.
func (s *Store) Position() uint64 { return s.projected.At() }

// checkUpTo is the size of the largest file that is read through at the start. In
// a larger one, damage is found by the read that meets it.
const checkUpTo = 256 << 20

func (s *Store) openFile() error {
	return s.guard(func() error {
		db, err := bolt.Open(s.path, 0o600, &bolt.Options{Timeout: time.Second, FreelistType: bolt.FreelistMapType})
		if _, denied := errors.AsType[*fs.PathError](err); err != nil && !denied {
			return s.damaged(err)
		} else if err == nil {
			s.db = db
		}
		return err
	})
}

func (s *Store) open() error {
	if err := s.openFile(); err != nil {
		return err
	}
	err := s.update(func(t tables) error {
		if t.tx.Size() <= checkUpTo {
			t.readAll()
		}
		return nil
	})
	if err == nil {
		return nil
	}
	if !domain.Is(err, domain.CodeUnavailable) && !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EROFS) {
		err = s.damaged(err)
	}
	return errors.Join(err, s.db.Close())
}

func (s *Store) damaged(cause any) error {
	return domain.Errorf(domain.CodeUnavailable,
		"%s is damaged (%.120v). It holds nothing that the ledger does not: stop the server and run `draftgate rebuild`", s.path, fmt.Sprint(cause))
}

// guard turns what a broken page causes, a panic or a fault in mapped memory,
// into an error that says how to recover.
func (s *Store) guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = s.damaged(cause)
		}
	}()
	return f()
}

// view runs f in a read transaction. A growing file waits for all of those, so f
// copies what it needs and calls nothing that could block.
func (s *Store) view(f func(tables) error) error {
	s.reading.RLock()
	defer s.reading.RUnlock()
	return s.guard(func() error {
		return s.db.View(func(tx *bolt.Tx) error { return f(newTables(tx)) })
	})
}

func (s *Store) update(f func(tables) error) error {
	return s.guard(func() error {
		return s.db.Update(func(tx *bolt.Tx) error {
			t := newTables(tx)
			if err := t.prepare(); err != nil {
				return err
			}
			return f(t)
		})
	})
}
