package jetstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain"
)

// External says how to reach NATS servers that an operator runs.
type External struct {
	// URL is one address, or several with commas between. It may hold a user and a
	// password, or a token.
	URL string
	// Creds is a credentials file.
	Creds string
	// CA, and Cert with Key, are PEM files.
	CA, Cert, Key string
}

// Dial connects, and from then on reconnects for ever.
func (x External) Dial(log *slog.Logger) (*nats.Conn, error) {
	opts := []nats.Option{
		nats.Name("draftgate"), nats.CustomInboxPrefix(ownInbox), nats.NoCallbacksAfterClientClose(),
		nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.Timeout(time.Second),
		// Leave a server that has stopped in its tracks before the lease runs out.
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(2),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost the connection to NATS", "error", err) }),
		nats.ReconnectHandler(func(nc *nats.Conn) { log.Info("connected to NATS again", "server", nc.ConnectedServerName()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS reports a fault", "error", err) }),
	}
	if x.Creds != "" {
		opts = append(opts, nats.UserCredentials(x.Creds))
	}
	if x.CA != "" {
		opts = append(opts, nats.RootCAs(x.CA))
	}
	if x.Cert != "" {
		opts = append(opts, nats.ClientCert(x.Cert, x.Key))
	}
	// The short timeout is for leaving a silent server. A busy one must not fail the start.
	nc, err := backoff.Retry(context.Background(), func() (*nats.Conn, error) {
		nc, err := nats.Connect(x.URL, opts...)
		if slow, ok := errors.AsType[net.Error](err); !ok || !slow.Timeout() {
			return nc, backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithMaxElapsedTime(requestTimeout))
	if err != nil {
		return nil, fmt.Errorf("connecting to --nats-url: %w", err)
	}
	return nc, nil
}

// Inspect checks the settings on which draftgate's promises rest. What is known to be
// wrong is an error, and what cannot be read a warning.
func Inspect(ctx context.Context, nc *nats.Conn, limits domain.Limits, log *slog.Logger) error {
	// A result stands in its record as text and, if structured, as JSON too.
	if need := 2 * int64(limits.Output); nc.MaxPayload() < need {
		return fmt.Errorf("the NATS servers' max_payload is %d bytes, and limits.output needs %d: set `max_payload: %dMB` on every server, or lower limits.output",
			nc.MaxPayload(), need, (need+1<<20-1)>>20)
	}
	api, err := js.New(nc, js.WithDefaultTimeout(requestTimeout))
	if err == nil {
		_, err = Patiently(ctx, nc, api.AccountInfo)
	}
	if err != nil {
		return fmt.Errorf("JetStream does not answer; enable it on the servers and for this account: %w", err)
	}
	servers := askServers(ctx, nc)
	for _, s := range servers {
		if !s.Data.JetStream.Config.SyncAlways {
			return fmt.Errorf("the NATS server %s acknowledges writes before they are on disk: set `sync_interval: always` in its jetstream block", s.Server.Name)
		}
	}
	if len(servers) == 0 {
		log.Warn("the NATS servers' sync_interval cannot be read. Unless it is `always` on every server, a power cut can lose acknowledged decisions and repeat an action. " +
			"To have it checked, export " + serverReports + " from the system account to this one")
	}
	return nil
}

// Patiently repeats a step of the start while the servers may still be finding each
// other, or electing a leader.
func Patiently[T any](ctx context.Context, nc *nats.Conn, step func(context.Context) (T, error)) (T, error) {
	clustered, limit := nc.ConnectedClusterName() != "", 500*time.Millisecond
	return backoff.Retry(ctx, func() (T, error) {
		limit = min(2*limit, requestTimeout)
		attempt, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		if !clustered { // it gets one attempt, however long its disk takes
			attempt = ctx
		}
		result, err := step(attempt)
		if refusal, ok := errors.AsType[*js.APIError](err); ok && strings.Contains(refusal.Description, "insufficient storage") {
			err = backoff.Permanent(fmt.Errorf("%w\nthe NATS servers reserve room for limits.inbox and limits.drafts: lower those, or raise `max_file_store`", err))
		} else if !clustered || ok && !slices.Contains(passing, refusal.ErrorCode) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithMaxElapsedTime(30*time.Second), backoff.WithBackOff(backoff.NewConstantBackOff(250*time.Millisecond)))
}

// passing are the refusals that a cluster gets over: too few servers, no leader, a
// stream that is offline, and one that another node is creating.
var passing = []js.ErrorCode{errCodeNoPeers, 10008, 10118, js.JSErrCodeStreamNameInUse}

const serverReports = "$SYS.REQ.SERVER.PING.VARZ"

type serverReport struct {
	Server struct {
		Name string `json:"name"`
	} `json:"server"`
	Data struct {
		JetStream struct {
			Config *struct {
				SyncAlways bool `json:"sync_always"`
			} `json:"config"`
		} `json:"jetstream"`
	} `json:"data"`
}

// askServers gathers the reports of the JetStream servers that answer in time.
func askServers(ctx context.Context, nc *nats.Conn) (reports []serverReport) {
	replies, err := nc.SubscribeSync(nc.NewInbox())
	if err != nil || nc.PublishRequest(serverReports, replies.Subject, nil) != nil {
		return nil
	}
	defer func() { _ = replies.Unsubscribe() }()
	// Without the import the refusal comes at once, so the first may take its time.
	// Nothing says how many more will come.
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for m, err := replies.NextMsgWithContext(ctx); err == nil; m, err = replies.NextMsg(500 * time.Millisecond) {
		var r serverReport
		if json.Unmarshal(m.Data, &r) == nil && r.Data.JetStream.Config != nil {
			reports = append(reports, r)
		}
	}
	return reports
}

// Replicas is the number of servers that hold the ledger.
func (l *Ledger) Replicas() int { return l.handle.CachedInfo().Config.Replicas }
