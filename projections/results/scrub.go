package results

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"slices"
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

// Scrub implements erasure.Index. bbolt never changes a page that is in use: it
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
	pages, err := s.unusedPages(file)
	for some := range slices.Chunk(pages, scrubStep) {
		if err == nil {
			err = s.zero(file, some)
		}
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

// unusedPages lists the free pages, and those past the last, where a commit may have failed.
//
// bbolt tells only whether a given page is free, and reads it to say so. So this takes the
// list that each commit writes. A meta page has that list's page at byte 48. A list that
// is too long for its page's count has its length as its first item.
func (s *Store) unusedPages(file *os.File) (pages []int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size := int64(s.db.Info().PageSize)
	err = s.view(func(t tables) error {
		order, head := binary.NativeEndian, make([]byte, 56)
		if _, err := file.ReadAt(head, int64(t.tx.ID()%2)*size); err != nil {
			return err
		}
		page, err := t.tx.Page(int(order.Uint64(head[48:])))
		if err != nil || page == nil || page.Type != "freelist" {
			return s.damaged("its list of free pages is missing")
		}
		list := make([]byte, int64(1+page.OverflowCount)*size)
		if _, err := file.ReadAt(list, int64(page.ID)*size); err != nil {
			return err
		}
		count, items := uint64(page.Count), list[16:]
		if count == 0xFFFF {
			count, items = order.Uint64(items), items[8:]
		}
		for item := range slices.Chunk(items[:8*count], 8) {
			pages = append(pages, int(order.Uint64(item)))
		}
		for id := t.tx.Size() / size; id < info.Size()/size; id++ {
			pages = append(pages, int(id))
		}
		return nil
	})
	return pages, err
}

// zero overwrites those of the pages that are still unused. A freed page is still read by
// transactions that are older, so it waits for those.
func (s *Store) zero(file *os.File, pages []int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reading.Lock()
	defer s.reading.Unlock()
	size := s.db.Info().PageSize
	found, zeros := make([]byte, size), make([]byte, size)
	return s.guard(func() error {
		return s.db.View(func(tx *bolt.Tx) error {
			for _, id := range pages {
				// Reading comes first, since the system reads ahead for it, and not for bbolt.
				at := int64(id) * int64(size)
				if _, err := file.ReadAt(found, at); err != nil {
					return err
				} else if bytes.Equal(found, zeros) {
					continue
				}
				page, err := tx.Page(id)
				if err == nil && (page == nil || page.Type == "free") { // past the last there is no info
					_, err = file.WriteAt(zeros, at)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
}
