package jetstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
)

// Shredder removes messages for good. Its calls must not overlap.
type Shredder struct {
	Streams *Streams
	// Dir is the embedded server's ServerConfig.Dir, and empty for an external one,
	// whose files are out of reach.
	Dir string
}

var _ engine.Shredder = Shredder{}

// clockSlack allows for a clock that was set back while a generation ran.
const clockSlack = 24 * time.Hour

// ShredEvents implements engine.Shredder.
func (s Shredder) ShredEvents(ctx context.Context, keys []domain.Key, since time.Time) error {
	in := s.Streams.Inbox
	in.cutting.Lock()
	defer in.cutting.Unlock()
	if err := s.shredSubjects(ctx, in.stream, inSubjects, keys, time.Time{}); err != nil {
		return err
	}
	if err := s.shredSubjects(ctx, in.shelf, shelfSubjects, keys, time.Time{}); err != nil {
		return err
	}
	return s.shredSubjects(ctx, s.Streams.Frames.stream, frameSubjects, keys, since.Add(-clockSlack))
}

func (s Shredder) shredSubjects(ctx context.Context, from stream, family string, keys []domain.Key, since time.Time) error {
	state, err := from.state(ctx)
	if err != nil || state.LastSeq == 0 || len(keys) == 0 {
		return err
	}
	subjects := map[string]bool{}
	for _, key := range keys {
		name := subject(family, key)
		subjects[name] = true
		if err := from.handle.Purge(ctx, js.WithPurgeSubject(name), js.WithPurgeSequence(state.LastSeq+1)); err != nil {
			return fmt.Errorf("purging %s: %w", from.name, err)
		}
	}
	// These include what was trimmed or has aged out, and still lies in a block.
	return overwrite(ctx, s.Dir, from.name,
		func(_, next stored) bool { return !next.at.Before(since) },
		func(m stored) bool { return m.seq <= state.LastSeq && subjects[string(m.subject)] })
}

// ShredRecords implements engine.Shredder.
func (s Shredder) ShredRecords(ctx context.Context, seqs []uint64) error {
	seqs = slices.Sorted(slices.Values(seqs))
	handle := s.Streams.Ledger.handle
	remove := handle.DeleteMsg
	if s.Dir == "" {
		remove = handle.SecureDeleteMsg
	}
	for _, seq := range slices.Backward(seqs) {
		if err := remove(ctx, seq); err != nil {
			if _, gone := handle.GetMsg(ctx, seq); !errors.Is(gone, js.ErrMsgNotFound) {
				return fmt.Errorf("deleting ledger record %d: %w", seq, err)
			}
		}
	}
	return overwrite(ctx, s.Dir, LedgerStream,
		func(first, next stored) bool {
			i, _ := slices.BinarySearch(seqs, first.seq)
			return i < len(seqs) && seqs[i] < next.seq
		},
		func(m stored) bool { _, doomed := slices.BinarySearch(seqs, m.seq); return doomed })
}
