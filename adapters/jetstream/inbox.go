package jetstream

import (
	"context"
	"errors"
	"sync"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
)

// Inbox is the stream of raw events.
type Inbox struct {
	stream
	shelf   stream
	cadence cadence
	// cutting keeps a trim from rewriting a block, and a move to the shelf from copying a
	// message, while an erasure is at it.
	cutting sync.Mutex
	// shelved has the generations on the shelf, each with the last position that this
	// process has copied there. It needs cutting.
	shelved map[domain.Key]uint64
}

var _ engine.Inbox = (*Inbox)(nil)

// Append implements engine.Inbox.
func (in *Inbox) Append(ctx context.Context, key domain.Key, lines []byte) (uint64, error) {
	to := subject(inSubjects, key)
	in.cadence.note(to)
	in.cadence.wait()
	ack, err := in.api.Publish(ctx, to, lines)
	if refusal, ok := errors.AsType[*js.APIError](err); ok {
		return 0, domain.Errorf(domain.CodeOverloaded, "the inbox takes no more events for now (limits.inbox): %s", refusal.Description)
	} else if errors.Is(err, nats.ErrMaxPayload) {
		return 0, domain.Errorf(domain.CodeLimit, "the events are larger than the NATS server's max_payload")
	} else if err != nil {
		return 0, unavailable(ctx, err)
	}
	return ack.Sequence, nil
}

// Follow implements engine.Inbox.
func (in *Inbox) Follow(ctx context.Context, fold func(engine.Message)) error {
	err := in.consume(ctx, 1, false, func(m js.Msg, meta *js.MsgMetadata) error {
		fold(engine.Message{Key: keyOf(inSubjects, m.Subject()), Data: m.Data(), Pos: meta.Sequence.Stream, At: meta.Timestamp})
		return nil
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Last implements engine.Inbox.
func (in *Inbox) Last(ctx context.Context) (uint64, error) {
	state, err := in.state(ctx)
	if state.Msgs == 0 {
		return 0, err
	}
	if !hasHoles(state) {
		return state.LastSeq, nil
	}
	// The newest may have been erased, and will then never be folded.
	m, err := in.handle.GetLastMsgForSubject(ctx, inSubjects+"*.*")
	if errors.Is(err, js.ErrMsgNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return m.Sequence, nil
}

// Size implements engine.Inbox.
func (in *Inbox) Size(ctx context.Context) (int64, error) {
	state, err := in.state(ctx)
	return int64(state.Bytes), err
}

func hasHoles(s js.StreamState) bool { return s.Msgs > 0 && s.Msgs <= s.LastSeq-s.FirstSeq }

// Trim implements engine.Inbox. Cutting off a stream's head leaves no holes to
// slow it down, as purging by subject would.
func (in *Inbox) Trim(ctx context.Context, pos uint64) error {
	if pos <= 1 {
		return nil // a purge up to 0 is a purge of everything
	}
	in.cutting.Lock()
	defer in.cutting.Unlock()
	state, err := in.state(ctx)
	if err != nil {
		return err
	}
	opts := []js.StreamPurgeOpt{js.WithPurgeSequence(pos)}
	if hasHoles(state) {
		// Without a subject, the server may write the rest of a block anew from its
		// cache, erased messages included.
		opts = append(opts, js.WithPurgeSubject(inSubjects+"*.*"))
	}
	return in.handle.Purge(ctx, opts...)
}
