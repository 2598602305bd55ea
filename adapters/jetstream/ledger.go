package jetstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/projections/results"
)

// Ledger is the stream of decisions.
type Ledger struct {
	stream
}

var (
	_ journal.Ledger = (*Ledger)(nil)
	_ results.Source = (*Ledger)(nil)
)

// OpenLedger sets up the ledger alone. Direct gets stay off, since a replica may
// answer them from the past.
func OpenLedger(ctx context.Context, nc *nats.Conn) (*Ledger, error) {
	s, err := setup(ctx, nc, js.StreamConfig{
		Name: LedgerStream, Description: "Decisions, hash-chained",
		Subjects: []string{ledgerSubjects + "*.*", committedSubjects + "*.*", policySubjects + "*", registerSubjects + "*.*"},
		// Records carry no Nats-Msg-Id, yet a start would read all within this window.
		Duplicates: 100 * time.Millisecond,
	})
	return &Ledger{s}, err
}

// address gives a record's subject, and the filter that its whole chain fits.
//
// A generation's records lie on two subjects, so that the decision and the message
// that backends consume are one write. Every writer must check the very same
// filter: a cluster compares writes in flight by its text.
func address(h ledger.Header) (to, chain string) {
	family := ledgerSubjects
	switch {
	case h.Type == ledger.Policy:
		to = policySubjects + h.PolicyVersion
		return to, to
	case h.Register != "":
		to = registerSubjects + h.Workspace + "." + h.Register
		return to, to
	case h.Type.Published():
		family = committedSubjects
	}
	return subject(family, h.Key()), subject("draftgate.*.", h.Key())
}

const (
	// maxRecord stays below the largest message that the file store takes.
	maxRecord = 31 << 20
	// errCodeInFlight is a cluster's conflict with a write that is not yet stored.
	errCodeInFlight js.ErrorCode = 10164
)

// Append implements journal.Ledger.
func (l *Ledger) Append(ctx context.Context, h ledger.Header, data []byte, after uint64) (uint64, error) {
	if len(data) > maxRecord {
		return 0, journal.ErrTooLarge
	}
	to, chain := address(h)
	ack, err := l.api.Publish(ctx, to, data, js.WithExpectLastSequenceForSubject(after, chain))
	refusal, refused := errors.AsType[*js.APIError](err)
	switch {
	case err == nil:
		return ack.Sequence, nil
	case errors.Is(err, nats.ErrMaxPayload):
		return 0, journal.ErrTooLarge
	case refused && (refusal.ErrorCode == js.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == errCodeInFlight):
		return 0, journal.ErrConflict
	}
	return 0, err
}

// Load implements journal.Ledger.
//
// It reads a generation's two subjects by their names. Asked for the next message that
// fits a wildcard, a server with many subjects opens every later block of the stream.
func (l *Ledger) Load(ctx context.Context, h ledger.Header) ([]ledger.Entry, error) {
	to, chain := address(h)
	if to == chain {
		return l.Since(ctx, h, 0)
	}
	// The two reads are of one moment if the chain ends in the same record before and after.
	var entries []ledger.Entry
	for end := uint64(0); ; {
		last, err := l.handle.GetLastMsgForSubject(ctx, chain)
		switch {
		case errors.Is(err, js.ErrMsgNotFound):
			return nil, nil
		case err != nil:
			return nil, err
		case last.Sequence == end:
			return entries, nil
		}
		// The way to a tombstone may lead through all of the stream, so it is spared if
		// the records before it are all there.
		end, entries = last.Sequence, []ledger.Entry{{Seq: last.Sequence, Data: last.Data}}
		newest, _, _ := ledger.ReadHeader(last.Data) // an unreadable one is no tombstone
		take := func(e ledger.Entry) bool {
			if e.Seq < end {
				entries = append(entries, e)
			}
			return e.Seq < end && (newest.Type != ledger.Erased || len(entries) != newest.N)
		}
		for _, family := range []string{ledgerSubjects, committedSubjects} {
			if err := l.readSubject(ctx, subject(family, h.Key()), 1, take); err != nil {
				return nil, err
			}
		}
		slices.SortFunc(entries, func(a, b ledger.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	}
}

// Since is Load for a chain that is no generation's, from after a sequence number.
func (l *Ledger) Since(ctx context.Context, h ledger.Header, after uint64) (entries []ledger.Entry, err error) {
	to, _ := address(h)
	err = l.readSubject(ctx, to, after+1, func(e ledger.Entry) bool { entries = append(entries, e); return true })
	return entries, err
}

// readSubject goes on for as long as take returns true.
func (l *Ledger) readSubject(ctx context.Context, name string, from uint64, take func(ledger.Entry) bool) error {
	for {
		m, err := l.handle.GetMsg(ctx, from, js.WithGetMsgSubject(name))
		if errors.Is(err, js.ErrMsgNotFound) {
			return nil
		} else if err != nil || !take(ledger.Entry{Seq: m.Sequence, Data: m.Data}) {
			return err
		}
		from = m.Sequence + 1
	}
}

// Last implements results.Source.
func (l *Ledger) Last(ctx context.Context) (uint64, error) {
	state, err := l.state(ctx)
	return state.LastSeq, err
}

// Read implements results.Source.
func (l *Ledger) Read(ctx context.Context, from uint64, each func(ledger.Entry) error) error {
	if !l.clustered {
		return l.consume(ctx, from, true, asEntries(each))
	}
	// A leader that has not heard of its successor may say that no more is there. No
	// erasure deletes the last record, so a read must get that far.
	last, err := l.Last(ctx)
	if err != nil {
		return err
	}
	err = l.consume(ctx, from, true, asEntries(func(e ledger.Entry) error {
		from = e.Seq + 1
		return each(e)
	}))
	if err == nil && last > 0 && from <= last {
		return unavailable(ctx, fmt.Errorf("the ledger goes up to record %d, and could be read only before %d", last, from))
	}
	return err
}

// Follow implements results.Source.
func (l *Ledger) Follow(ctx context.Context, from uint64, each func(ledger.Entry) error) error {
	return l.consume(ctx, from, false, asEntries(each))
}

func asEntries(each func(ledger.Entry) error) func(js.Msg, *js.MsgMetadata) error {
	return func(m js.Msg, meta *js.MsgMetadata) error {
		return each(ledger.Entry{Seq: meta.Sequence.Stream, Data: m.Data()})
	}
}
