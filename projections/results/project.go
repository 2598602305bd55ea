package results

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// A batch is written when it is this old or this large, or when a reader needs it.
const (
	maxBatchAge     = 250 * time.Millisecond
	maxBatchRecords = 2048
	maxBatchBytes   = 16 << 20
)

// batch is the records of one transaction.
type batch struct {
	changes []*change
	size    int
}

func (b *batch) add(c *change) { b.changes, b.size = append(b.changes, c), b.size+len(c.data) }

func (b *batch) full() bool { return len(b.changes) >= maxBatchRecords || b.size >= maxBatchBytes }

// catchUp projects what the ledger has beyond the file's position, after checking
// that the two agree on the record at that position.
func (s *Store) catchUp(ctx context.Context) error {
	var position uint64
	var hash string
	if err := s.view(func(t tables) error { position, hash = t.position(); return nil }); err != nil {
		return err
	}
	last, err := s.source.Last(ctx)
	if err != nil {
		return err
	}
	if err := s.agree(ctx, position, hash); err != nil {
		return err
	}
	if position == 0 && last > 0 {
		err = s.build(ctx)
	} else {
		err = s.replay(ctx, position+1, func(b batch) error { s.batch = b; return s.flush() }) // nobody else has the store yet
	}
	if err != nil {
		return err
	}
	err = s.view(func(t tables) error { position, _ = t.position(); return nil })
	s.received.Rise(max(last, position))
	s.projected.Rise(max(last, position))
	return err
}

// replay decodes each batch while the one before it is being written.
func (s *Store) replay(ctx context.Context, from uint64, write func(batch) error) error {
	group, ctx := errgroup.WithContext(ctx)
	full := make(chan batch, 4)
	group.Go(func() error {
		defer close(full)
		var b batch
		send := func() error {
			select {
			case full <- b:
				b = batch{}
			case <-ctx.Done():
			}
			return ctx.Err()
		}
		err := s.source.Read(ctx, from, func(e ledger.Entry) error {
			c, err := s.read(e)
			if err != nil {
				return err
			} else if b.add(c); b.full() {
				return send()
			}
			return nil
		})
		if err != nil || len(b.changes) == 0 {
			return err
		}
		return send()
	})
	group.Go(func() error {
		for b := range full {
			if err := write(b); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// agree looks for the record with this hash at the position, or for a tombstone that
// has it: it may have been erased while this node was away.
func (s *Store) agree(ctx context.Context, position uint64, hash string) error {
	if position == 0 {
		return nil
	}
	answered, agreed := errors.New("answered"), false
	err := s.source.Read(ctx, position, func(e ledger.Entry) error {
		replaces, _ := e.Replaces() // an unreadable tombstone has none
		if i := slices.IndexFunc(replaces, func(r ledger.Replaced) bool { return r.Seq == position }); i >= 0 {
			e = replaces[i].Entry()
		}
		if e.Seq != position {
			return nil
		}
		_, stored, _ := ledger.ReadHeader(e.Data) // an unreadable record has no hash
		agreed = stored == hash
		return answered
	})
	if agreed {
		return nil
	} else if err != nil && !errors.Is(err, answered) {
		return err
	}
	return domain.Errorf(domain.CodeUnavailable,
		"%s has seen ledger record %d, but the ledger has lost or replaced it. Restore the ledger from a backup, or accept it as it is with `draftgate rebuild`", s.path, position)
}

func (s *Store) follow(ctx context.Context) {
	_, _ = backoff.Retry(ctx, func() (none struct{}, err error) {
		return none, s.source.Follow(ctx, s.received.At()+1, s.receive)
	}, backoff.WithMaxElapsedTime(0), backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)),
		backoff.WithNotify(func(err error, _ time.Duration) { s.log.Error("the projection is stuck", "error", err) }))
}

// Listener hears of a record before a Sync that covers it returns. It may hear of
// one twice, and must not wait for the Store.
type Listener func(ledger.Header, ledger.Entry)

// Listen has hear called with each record from now on, whichever node wrote it.
func (s *Store) Listen(hear Listener) { s.listener.Store(&hear) }

// read decodes a record, or if that fails, leaves only its position.
func (s *Store) read(e ledger.Entry) (*change, error) {
	c, err := decode(e)
	if errors.Is(err, ledger.ErrNewerFormat) {
		return nil, err
	} else if err != nil {
		// Stopping here would also stop the audit that explains it.
		s.log.Error("skipped a record; run `draftgate audit verify`", "error", err)
		c = &change{}
		c.Seq = e.Seq
		_, c.Hash, _ = ledger.ReadHeader(e.Data) // as catchUp will read it
	}
	return c, nil
}

// Hear returns once the Listener has had every record acknowledged before. Unlike
// Sync, it writes nothing.
func (s *Store) Hear(ctx context.Context) error {
	last, err := s.source.Last(ctx)
	if err != nil {
		return err
	}
	return s.received.Wait(ctx, last)
}

// receive adds a record to the batch.
func (s *Store) receive(e ledger.Entry) error {
	c, err := s.read(e)
	if err != nil {
		return err
	}
	if hear := s.listener.Load(); hear != nil {
		(*hear)(c.Header, e)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.batch.full() {
		if err := s.write(); err != nil {
			return err
		}
	}
	s.batch.add(c)
	s.received.Rise(e.Seq)
	return nil
}

func decode(e ledger.Entry) (c *change, err error) {
	c = &change{data: e.Data}
	switch ledger.TypeOf(e.Data) {
	case ledger.Opened, ledger.Attached, ledger.Matched, ledger.Screened, ledger.Committed, ledger.Retracted, ledger.Ended, ledger.Erased:
		c.Record, err = generation.Decode(e)
	case ledger.Swept:
		var r struct {
			ledger.Header
			ledger.Stored
			ledger.Sweep
		}
		err = e.Decode(&r, &r.Header)
		c.Header, c.Hash, c.Seq, c.swept = r.Header, r.Hash, e.Seq, r.Tombstones
	case ledger.Action:
		c.action = new(action.Record)
		*c.action, err = action.Decode(e)
		c.Header, c.Stored = c.action.Header, c.action.Stored
	default: // only its position counts here
		c.Seq = e.Seq
		c.Header, c.Hash, err = ledger.ReadHeader(e.Data)
	}
	return c, err
}

func (s *Store) flushLazily(ctx context.Context) {
	for s.received.Wait(ctx, s.projected.At()+1) == nil {
		select {
		case <-time.After(maxBatchAge):
		case <-ctx.Done():
			return
		}
		if err := s.flush(); err != nil && s.trouble.Swap(&err) == nil {
			s.log.Error("the projection cannot be written", "error", err)
		}
	}
}

func (s *Store) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.write()
}

// write stores the batch and the position in one transaction. It needs mu.
func (s *Store) write() error {
	changes := s.batch.changes
	if len(changes) == 0 {
		return nil
	}
	last := changes[len(changes)-1]
	err := s.update(func(t tables) error {
		t.backlog = newBacklog()
		t.applyAll(changes)
		t.setPosition(last)
		return t.backlog.drain(func(step func(tables)) error { step(t); return nil })
	})
	if err != nil {
		return err
	}
	s.trouble.Store(nil)
	if slices.ContainsFunc(changes, func(c *change) bool { return c.Type == ledger.Erased }) {
		s.tombstones.Rise(last.Seq)
	}
	s.batch = batch{}
	s.projected.Rise(last.Seq)
	return nil
}

// Ready returns nil unless the file cannot be written.
func (s *Store) Ready() error {
	if s.trouble.Load() != nil {
		return domain.Errorf(domain.CodeUnavailable, "the projection cannot be written; the server's log has the cause")
	}
	return nil
}

// Await implements engine.Results. It does not hurry the batch.
func (s *Store) Await(ctx context.Context, seq uint64) error { return s.projected.Wait(ctx, seq) }

// Reach implements engine.Results.
func (s *Store) Reach(ctx context.Context, seq uint64) error {
	if err := s.received.Wait(ctx, seq); err != nil || s.projected.At() >= seq {
		return err
	}
	return s.flush()
}

// Sync makes the read that follows see every record acknowledged before it.
func (s *Store) Sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	last, err := s.source.Last(ctx)
	if err == nil {
		err = s.Reach(ctx, last)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return domain.Errorf(domain.CodeUnavailable, "the projection is behind the ledger; try again")
	}
	return err
}
