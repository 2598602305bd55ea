package results

import (
	"bytes"
	"context"
	"errors"
	"os"
	"time"

	bolt "go.etcd.io/bbolt"
)

// unscrubbed is in the meta table from a tombstone until the pages that it freed are
// overwritten, so that a crash between the two forgets nothing.
const unscrubbed = "unscrubbed"

// scrubStep is how many pages are looked at while readers and writers wait.
const scrubStep = 1024

// scrubPause lets a run of erasures share one pass over the file.
const scrubPause = time.Second

// Scrub implements engine.Erasures. bbolt never changes a page that is in use: it
// writes a new one and frees the old as it is. So what was erased lies in free pages
// alone, and cannot move from there to another.
func (s *Store) Scrub() error {
	s.scrubbing.Lock()
	defer s.scrubbing.Unlock()
	var due bool
	began := s.tombstones.At()
	if err := s.view(func(t tables) error { due = t.get(metaTable, []byte(unscrubbed)) != nil; return nil }); err != nil || !due {
		return err
	}
	file, err := os.OpenFile(s.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	for page, more := 2, true; more && err == nil; page += scrubStep { // past the two meta pages
		more, err = s.scrubFrom(file, page)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tombstones.At() != began { // another has freed pages that were passed already
		return nil
	}
	return s.update(func(t tables) error { t.delete(metaTable, []byte(unscrubbed)); return nil })
}

// scrubLazily scrubs at the start, and after tombstones that any node has written.
func (s *Store) scrubLazily(ctx context.Context) {
	for {
		seen := s.tombstones.At()
		if err := s.Scrub(); err != nil {
			s.log.Error("erased content is still in the projection's free pages", "error", err)
		} else if s.tombstones.Wait(ctx, seen+1) != nil {
			return
		}
		select {
		case <-time.After(scrubPause):
		case <-ctx.Done():
			return
		}
	}
}

// scrubFrom zeroes the unused pages among the next scrubStep. A freed page is still
// read by transactions that are older, so it waits for those.
func (s *Store) scrubFrom(file *os.File, first int) (more bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reading.Lock()
	defer s.reading.Unlock()
	info, err := file.Stat()
	if err != nil {
		return false, err
	}
	size := s.db.Info().PageSize
	pages, found, zeros := int(info.Size()/int64(size)), make([]byte, size), make([]byte, size)
	return first+scrubStep < pages, s.guard(func() error {
		return s.db.View(func(tx *bolt.Tx) error {
			for id := first; id < min(first+scrubStep, pages); id++ {
				// Past the last page there is no info, but may be a commit that failed.
				page, err := tx.Page(id)
				if err == nil && (page == nil || page.Type == "free") {
					at := int64(id) * int64(size)
					if _, err = file.ReadAt(found, at); err == nil && !bytes.Equal(found, zeros) {
						_, err = file.WriteAt(zeros, at)
					}
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
}
