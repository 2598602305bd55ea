package results

import (
	"bytes"
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Committed returns the records that backends consume, in ledger order, from the
// sequence number after on. If there are none yet, it waits up to wait for one.
func (s *Store) Committed(ctx context.Context, workspace string, after uint64, limit int, wait time.Duration) ([]ledger.Entry, error) {
	if err := s.Sync(ctx); err != nil {
		return nil, err
	}
	if after > s.projected.At() {
		return nil, domain.Errorf(domain.CodeInvalid, "after lies past the end of this ledger")
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		seen := s.projected.At()
		var page []ledger.Entry
		err := s.view(func(t tables) error { page = t.feed(workspace, after, limit); return nil })
		if err != nil || len(page) > 0 {
			return page, err
		}
		if err := s.Reach(ctx, seen+1); ctx.Err() != nil {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
}

func (t tables) feed(workspace string, after uint64, limit int) (page []ledger.Entry) {
	start, size := prefix(workspace), 0
	c := t.bucket(feedTable).Cursor()
	key, stored := c.Seek(append(prefix(workspace), number(after+1)...))
	for ; bytes.HasPrefix(key, start) && len(page) < limit && size <= maxPageBytes; key, stored = c.Next() {
		checked(key, stored)
		e := t.entry(key[len(start):])
		page, size = append(page, e), size+len(e.Data)
	}
	return page
}
