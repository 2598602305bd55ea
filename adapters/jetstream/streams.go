// Package jetstream keeps draftgate's three logs on NATS JetStream, answers the
// requests that come over NATS, and runs the embedded server.
package jetstream

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain"
)

// The streams.
const (
	InboxStream  = "DRAFTGATE_INBOX"
	DraftsStream = "DRAFTGATE_DRAFTS"
	LedgerStream = "DRAFTGATE_LEDGER"
)

// The beginnings of subjects. All but a policy's go on with a workspace and a name.
const (
	inSubjects        = "draftgate.in."
	statusSubjects    = "draftgate.status."
	catchupSubjects   = "draftgate.catchup."
	frameSubjects     = "draftgate.frame."
	draftSubjects     = "draftgate.draft."
	ledgerSubjects    = "draftgate.ledger."
	committedSubjects = "draftgate.committed."
	// These have three and five tokens, so they fit no generation's filter.
	registerSubjects = "draftgate.register.of."
	policySubjects   = "draftgate.policy."

	ownInbox = "_DRAFTGATE"
)

func subject(family string, key domain.Key) string { return family + key.Workspace + "." + key.ID }

func keyOf(family, subject string) domain.Key {
	workspace, id, _ := strings.Cut(subject[len(family):], ".")
	return domain.Key{Workspace: workspace, ID: id}
}

// Streams are the three logs.
type Streams struct {
	Inbox  *Inbox
	Frames *Frames
	Ledger *Ledger
}

// requestTimeout bounds each request to JetStream whose context has no deadline.
const requestTimeout = 10 * time.Second

// Setup creates the streams, or brings their settings up to date. Drafts are kept
// for keepDrafts, or with 0 until their stream is full.
func Setup(ctx context.Context, nc *nats.Conn, limits domain.Limits, keepDrafts time.Duration) (*Streams, error) {
	// Dedup is by seq. A long window would let one producer's Nats-Msg-Id shadow
	// another's, and this is the shortest that the server allows.
	const dedup = 100 * time.Millisecond
	inbox, inboxErr := setup(ctx, nc, js.StreamConfig{
		Name: InboxStream, Description: "Raw events of open generations",
		Subjects: []string{inSubjects + "*.*"}, PersistMode: js.AsyncPersistMode, Duplicates: dedup,
		MaxAge: max(2*limits.Lifetime, time.Minute), MaxBytes: limits.Inbox, Discard: js.DiscardNew,
	})
	frames, framesErr := setup(ctx, nc, js.StreamConfig{
		Name: DraftsStream, Description: "Guarded draft frames",
		Subjects: []string{frameSubjects + "*.*"}, PersistMode: js.AsyncPersistMode, Duplicates: dedup,
		MaxAge: keepDrafts, MaxBytes: limits.Drafts, AllowDirect: true,
		RePublish: &js.RePublish{Source: frameSubjects + ">", Destination: draftSubjects + ">"},
	})
	ledger, ledgerErr := OpenLedger(ctx, nc)
	if err := errors.Join(inboxErr, framesErr, ledgerErr); err != nil {
		return nil, err
	}
	in, err := openInbox(ctx, inbox)
	if err != nil {
		return nil, err
	}
	return &Streams{in, &Frames{frames}, ledger}, nil
}

// stream is what the three logs share.
type stream struct {
	name   string
	nc     *nats.Conn
	api    js.JetStream
	handle js.Stream
	// clustered says that replicas may answer for it, and those may be behind.
	clustered bool
}

const errCodeNoPeers js.ErrorCode = 10005

func setup(ctx context.Context, nc *nats.Conn, cfg js.StreamConfig) (stream, error) {
	api, err := js.New(nc, js.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return stream{}, err
	}
	// A server that crashes on its own would reuse the positions of a lost tail, which
	// the nodes believe they have read. Nor can such a stream ever get replicas.
	if nc.Opts.InProcessServer == nil {
		cfg.PersistMode = js.DefaultPersistMode
	}
	clustered := nc.ConnectedClusterName() != ""
	if clustered {
		cfg.Replicas = 3
	}
	handle, err := api.CreateOrUpdateStream(ctx, cfg)
	if refusal, ok := errors.AsType[*js.APIError](err); ok && refusal.ErrorCode == errCodeNoPeers && len(nc.Servers()) < 3 {
		// Too few servers. A stream that is there keeps the replicas that it has.
		if handle, err = api.Stream(ctx, cfg.Name); errors.Is(err, js.ErrStreamNotFound) {
			cfg.Replicas = 1
			handle, err = api.CreateStream(ctx, cfg)
		}
	}
	if err != nil {
		return stream{}, fmt.Errorf("setting up the stream %s: %w", cfg.Name, err)
	}
	return stream{cfg.Name, nc, api, handle, clustered}, nil
}

// state takes a handle of its own, since Info on a shared one is a data race.
func (s stream) state(ctx context.Context) (js.StreamState, error) {
	handle, err := s.api.Stream(ctx, s.name)
	if err == nil {
		err = authoritative(handle.CachedInfo())
	}
	if err != nil {
		return js.StreamState{}, unavailable(ctx, err)
	}
	return handle.CachedInfo().State, nil
}

// unavailable tells callers that a request to NATS may be repeated.
func unavailable(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return errors.Join(domain.Errorf(domain.CodeUnavailable, "NATS does not answer at the moment; it is safe to ask again"), err)
}
