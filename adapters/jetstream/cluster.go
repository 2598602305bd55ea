package jetstream

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
)

// Only nodes that share an external server have these.
const (
	NodesStream   = "DRAFTGATE_NODES"
	SecretsStream = "DRAFTGATE_SECRETS"

	nodeSubjects   = "draftgate.node."
	askSubjects    = "draftgate.ask."
	secretSubjects = "draftgate.secret."
	// unfitMark ends the subject of a second message, which ages out like the lease.
	unfitMark = "-unfit"
)

// Cluster is how the nodes find and ask each other. A lease is a message that ages
// out, so the servers' clock alone decides who is alive.
type Cluster struct {
	stream
	// Fit, if set, fails while this node should leave the inbox to another.
	Fit func() error

	node      string
	questions *nats.Subscription
	// frames publishes without waiting, and reports failures to lost.
	frames js.JetStream
	lost   func(domain.Key)
}

var _ engine.Cluster = (*Cluster)(nil)

// NewCluster gives this run of the process a name of its own.
func NewCluster(ctx context.Context, nc *nats.Conn) (*Cluster, error) {
	s, err := setup(ctx, nc, js.StreamConfig{
		Name: NodesStream, Description: "The leases of living nodes",
		Subjects: []string{nodeSubjects + "*"}, MaxMsgsPerSubject: 1, MaxAge: engine.LeaseFor,
	})
	if err != nil {
		return nil, err
	}
	c := &Cluster{stream: s, node: uuid.Must(uuid.NewV7()).String()}
	c.frames, err = js.New(nc, js.WithPublishAsyncTimeout(2*time.Second), js.WithPublishAsyncMaxPending(math.MaxInt),
		js.WithPublishAsyncErrHandler(func(_ js.JetStream, m *nats.Msg, _ error) { c.lost(keyOf(frameSubjects, m.Subject)) }))
	return c, err
}

// Node implements engine.Cluster.
func (c *Cluster) Node() string { return c.node }

// Join implements engine.Cluster.
func (c *Cluster) Join(e *engine.Engine) (err error) {
	c.questions, err = c.nc.Subscribe(askSubjects+c.node, func(m *nats.Msg) {
		go func() {
			var q engine.Question
			if json.Unmarshal(m.Data, &q) != nil || !strings.HasPrefix(m.Reply, ownInbox) {
				return
			}
			ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
			defer cancel()
			answer, _ := json.Marshal(e.Answer(ctx, q)) // it holds nothing that was not JSON before
			_ = m.Respond(answer)                       // the asker asks again
		}()
	})
	return err
}

// Beat implements engine.Cluster.
func (c *Cluster) Beat(ctx context.Context) ([]string, error) {
	if c.Fit != nil && c.Fit() != nil {
		if _, err := c.api.Publish(ctx, nodeSubjects+c.node+unfitMark, nil); err != nil {
			return nil, err
		}
	}
	if _, err := c.api.Publish(ctx, nodeSubjects+c.node, nil); err != nil {
		return nil, err
	}
	info, err := c.handle.Info(ctx, js.WithSubjectFilter(nodeSubjects+"*"))
	if err != nil {
		return nil, err
	}
	var fit, unfit []string
	for _, subject := range slices.Sorted(maps.Keys(info.State.Subjects)) {
		switch node := strings.TrimPrefix(subject, nodeSubjects); {
		case strings.HasSuffix(node, unfitMark):
		case info.State.Subjects[subject+unfitMark] > 0:
			unfit = append(unfit, node)
		default:
			fit = append(fit, node)
		}
	}
	return append(fit, unfit...), nil
}

// Leave implements engine.Cluster. If it fails, the lease runs out.
func (c *Cluster) Leave(ctx context.Context) {
	if c.questions != nil {
		_ = c.questions.Unsubscribe()
	}
	ctx, cancel := context.WithTimeout(ctx, engine.BeatEvery)
	defer cancel()
	_ = c.handle.Purge(ctx, js.WithPurgeSubject(nodeSubjects+c.node))
}

// Ask implements engine.Cluster.
func (c *Cluster) Ask(ctx context.Context, node string, q engine.Question) (a engine.Answer, err error) {
	question, err := json.Marshal(q)
	if err != nil {
		return a, err
	}
	reply, err := c.nc.RequestWithContext(ctx, askSubjects+node, question)
	if errors.Is(err, nats.ErrMaxPayload) {
		return engine.Answer{Error: &domain.Error{Code: domain.CodeLimit, Message: "the open event is larger than the NATS servers' max_payload"}}, nil
	} else if err != nil {
		return a, err
	}
	err = json.Unmarshal(reply.Data, &a)
	return a, err
}

// Subscribe implements drafts.Broadcast.
func (c *Cluster) Subscribe(key domain.Key, each func([]byte)) (stop func(), err error) {
	sub, err := c.nc.Subscribe(subject(draftSubjects, key), func(m *nats.Msg) { each(m.Data) })
	return func() { _ = sub.Unsubscribe() }, err
}

// Send implements drafts.Broadcast. A retry would put the frame behind later ones.
func (c *Cluster) Send(key domain.Key, frame []byte) error {
	_, err := c.frames.PublishAsync(subject(frameSubjects, key), frame, js.WithRetryAttempts(0))
	return err
}

// OnLoss implements drafts.Broadcast.
func (c *Cluster) OnLoss(lost func(domain.Key)) { c.lost = lost }

// heardWithin is less than the 4 seconds that replicas wait before they replace a leader.
const heardWithin = 3 * time.Second

// authoritative fails for a report that may lack acknowledged writes: a replica gives
// one while there is no leader, and so does a leader that has been cut off.
func authoritative(info *js.StreamInfo) error {
	if info.Config.Replicas < 2 {
		return nil
	}
	if c := info.Cluster; c != nil && c.Leader != "" {
		silent := slices.DeleteFunc(slices.Clone(c.Replicas), func(p *js.PeerInfo) bool { return p.Active > 0 && p.Active < heardWithin })
		if 2*len(silent) <= len(c.Replicas) {
			return nil
		}
	}
	return errors.New("the stream has no leader with a quorum")
}

// ShareSecret returns the secret that all nodes have under a name. The first to ask
// decides it, with its own.
func ShareSecret(ctx context.Context, nc *nats.Conn, name, own string) (string, error) {
	s, err := setup(ctx, nc, js.StreamConfig{
		Name: SecretsStream, Description: "Secrets that all nodes need alike", Subjects: []string{secretSubjects + ">"},
	})
	if err != nil {
		return "", err
	}
	_, lost := s.api.Publish(ctx, secretSubjects+name, []byte(own), js.WithExpectLastSequencePerSubject(0))
	first, err := s.handle.GetLastMsgForSubject(ctx, secretSubjects+name)
	if err != nil {
		return "", errors.Join(err, lost)
	}
	return string(first.Data), nil
}
