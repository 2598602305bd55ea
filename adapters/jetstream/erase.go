package jetstream

import (
	"context"
	"errors"
	"fmt"
	"slices"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine/erasure"
)

// Shredder removes messages for good. Its calls must not overlap.
type Shredder struct {
	Streams *Streams
	// Dir is the embedded server's ServerConfig.Dir, and empty for an external one,
	// whose files are out of reach.
	Dir string
}

var _ erasure.Shredder = Shredder{}

// ShredEvents implements erasure.Shredder.
func (s Shredder) ShredEvents(ctx context.Context, keys []domain.Key, again bool) error {
	in := s.Streams.Inbox
	in.cutting.Lock()
	defer in.cutting.Unlock()
	// These two are short, and the shelf is purged for other reasons as well.
	if err := s.shredSubjects(ctx, in.stream, inSubjects, keys, true); err != nil {
		return err
	}
	if err := s.shredSubjects(ctx, in.shelf, shelfSubjects, keys, true); err != nil {
		return err
	}
	return s.shredSubjects(ctx, s.Streams.Frames.stream, frameSubjects, keys, again)
}

// shredSubjects reads all of the stream's files if some of the subjects' messages may have
// been purged before. Otherwise it asks the server where they lie.
func (s Shredder) shredSubjects(ctx context.Context, from stream, family string, keys []domain.Key, purgedBefore bool) error {
	state, err := from.state(ctx)
	if err != nil || state.LastSeq == 0 || len(keys) == 0 {
		return err
	}
	subjects, spans := map[string]bool{}, []span{}
	for _, key := range keys {
		name := subject(family, key)
		if subjects[name] = true; state.Msgs == 0 {
			continue
		}
		if !purgedBefore && s.Dir != "" {
			found, err := from.spanOf(ctx, name)
			if errors.Is(err, js.ErrMsgNotFound) {
				continue
			} else if err != nil {
				return fmt.Errorf("searching %s: %w", from.name, err)
			}
			spans = append(spans, found)
		}
		if err := from.handle.Purge(ctx, js.WithPurgeSubject(name), js.WithPurgeSequence(state.LastSeq+1)); err != nil {
			return fmt.Errorf("purging %s: %w", from.name, err)
		}
	}
	// What was trimmed or has aged out by now may still lie in the first block.
	now, err := from.state(ctx)
	if err != nil {
		return err
	}
	spans = append(spans, span{0, now.FirstSeq})
	return overwrite(ctx, s.Dir, from.name,
		func(first, next uint64) bool {
			return purgedBefore || slices.ContainsFunc(spans, func(in span) bool { return in.first < next && in.last >= first })
		},
		func(m stored) bool { return m.seq <= state.LastSeq && subjects[string(m.subject)] })
}

// span is a stretch of a stream, both ends included.
type span struct{ first, last uint64 }

func (s stream) spanOf(ctx context.Context, name string) (span, error) {
	first, err := s.handle.GetMsg(ctx, 1, js.WithGetMsgSubject(name))
	if err != nil {
		return span{}, err
	}
	last, err := s.handle.GetLastMsgForSubject(ctx, name)
	if err != nil {
		return span{}, err
	}
	return span{first.Sequence, last.Sequence}, nil
}

// ShredRecords implements erasure.Shredder.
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
		func(first, next uint64) bool {
			i, _ := slices.BinarySearch(seqs, first)
			return i < len(seqs) && seqs[i] < next
		},
		func(m stored) bool { _, doomed := slices.BinarySearch(seqs, m.seq); return doomed })
}
