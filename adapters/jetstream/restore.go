package jetstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Dump hands over the frames that are kept now, in order.
func (f *Frames) Dump(ctx context.Context, each func(domain.Key, []byte) error) error {
	state, err := f.state(ctx)
	if err != nil {
		return err
	}
	return f.consume(ctx, 1, true, func(m js.Msg, meta *js.MsgMetadata) error {
		if meta.Sequence.Stream > state.LastSeq {
			return errDone
		}
		return each(keyOf(frameSubjects, m.Subject()), m.Data())
	})
}

// Loader fills empty streams from a backup, each record under its old sequence number.
// It waits for acknowledgements only now and then, so it needs a Close.
type Loader struct {
	ctx     context.Context
	streams *Streams
	// last is the ledger's newest sequence number.
	last    uint64
	pending []pendingWrite
	bytes   int
	fillers bool
}

type pendingWrite struct {
	ack js.PubAckFuture
	// seq is 0 if any will do.
	seq uint64
}

// A stream numbers its messages itself, so a hole is made by storing a filler and
// purging it.
const fillerSubject = policySubjects + "filler"

// NewLoader returns a Loader that works until ctx ends.
func (s *Streams) NewLoader(ctx context.Context) *Loader { return &Loader{ctx: ctx, streams: s} }

// Frame stores a frame of a draft.
func (l *Loader) Frame(key domain.Key, frame []byte) error {
	return l.put(subject(frameSubjects, key), frame, 0)
}

// Record stores a record, and leaves holes before it as need be.
func (l *Loader) Record(h ledger.Header, e ledger.Entry) error {
	if err := l.skipTo(e.Seq - 1); err != nil {
		return err
	}
	to, _ := address(h)
	l.last = e.Seq
	if err := l.put(to, e.Data, e.Seq); err != nil {
		return fmt.Errorf("restoring the ledger up to record %d: %w", e.Seq, err)
	}
	return nil
}

// Close leaves holes up to last, and returns once everything is stored.
func (l *Loader) Close(last uint64) error {
	if err := l.skipTo(last); err != nil {
		return err
	}
	return l.settle()
}

func (l *Loader) skipTo(seq uint64) (err error) {
	for l.last < seq && err == nil {
		l.last, l.fillers = l.last+1, true
		err = l.put(fillerSubject, nil, l.last)
	}
	return err
}

func (l *Loader) put(to string, data []byte, seq uint64) error {
	ack, err := l.streams.Ledger.api.PublishAsync(to, data)
	if errors.Is(err, nats.ErrMaxPayload) {
		return fmt.Errorf("a message of %d bytes is larger than the NATS servers' max_payload; raise that", len(data))
	} else if err != nil {
		return err
	}
	if l.pending, l.bytes = append(l.pending, pendingWrite{ack, seq}), l.bytes+len(data); len(l.pending) < 1024 && l.bytes < 8<<20 {
		return nil
	}
	return l.settle()
}

func (l *Loader) settle() error {
	ctx, cancel := context.WithTimeout(l.ctx, 2*time.Minute)
	defer cancel()
	for _, w := range l.pending {
		select {
		case ack := <-w.ack.Ok():
			if w.seq != 0 && ack.Sequence != w.seq {
				return fmt.Errorf("record %d was stored as number %d: a write was lost, or someone else writes to the ledger", w.seq, ack.Sequence)
			}
		case err := <-w.ack.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if l.pending, l.bytes = l.pending[:0], 0; !l.fillers {
		return nil
	}
	l.fillers = false
	return l.streams.Ledger.handle.Purge(ctx, js.WithPurgeSubject(fillerSubject))
}
