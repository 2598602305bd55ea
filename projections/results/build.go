package results

import (
	"context"
	"errors"
	"os"
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"
)

// unfinished ends the name of a file that is being built.
const unfinished = ".new"

// maxBacklog bounds the memory of a build, at about 100 bytes a write.
const maxBacklog = 1 << 20

// build replaces an empty file with a projection of the whole ledger. Nobody reads the
// new one before it is whole and has its name, so its transactions need no syncs, and
// the backlog can outlast them.
func (s *Store) build(ctx context.Context) (err error) {
	if err := errors.Join(s.db.Close(), Remove(s.path)); err != nil {
		return err
	}
	path := s.path + unfinished
	db, err := bolt.Open(path, 0o600, &bolt.Options{FreelistType: bolt.FreelistMapType, NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	s.db = db
	filling, filled := context.WithCancel(ctx)
	var syncing errgroup.Group
	syncing.Go(func() error { return keepSynced(filling, db) })
	err = s.fill(ctx)
	filled()
	if err = errors.Join(err, syncing.Wait()); err == nil {
		err = db.Sync()
	}
	if err = errors.Join(err, db.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	if err := os.Rename(path, s.path); err != nil {
		return err
	}
	return s.openFile()
}

// keepSynced has the disk work beside the build, and not after it.
func keepSynced(ctx context.Context, db *bolt.DB) (err error) {
	for err == nil {
		select {
		case <-time.After(time.Second):
			err = db.Sync()
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

func (s *Store) fill(ctx context.Context) error {
	later := newBacklog()
	run := func(step func(tables)) error {
		return s.update(func(t tables) error { t.backlog = later; step(t); return ctx.Err() })
	}
	var last *change
	err := s.replay(ctx, 1, func(b batch) error {
		last = b.changes[len(b.changes)-1]
		if err := run(func(t tables) { t.applyAll(b.changes) }); err != nil || later.size < maxBacklog {
			return err
		}
		return later.drain(run)
	})
	if err != nil || last == nil {
		return err
	}
	if err := later.drain(run); err != nil {
		return err
	}
	// The position comes last, since bbolt answers damage by going back one transaction.
	return run(func(t tables) { t.setPosition(last) })
}
