package rig

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// NATS is a stock client, in the default workspace.
type NATS struct {
	*nats.Conn
	JS jetstream.JetStream
}

// Connect opens a connection with the admin key, unless an option gives another.
// It reconnects after a restart, and closes with the server.
func (s *Server) Connect(opts ...nats.Option) (*NATS, error) {
	conn, err := nats.Connect(s.NATSURL, append([]nats.Option{
		nats.Token(s.Token), nats.Timeout(Patience), nats.MaxReconnects(-1),
		nats.ReconnectWait(20 * time.Millisecond), nats.ReconnectJitter(0, 0),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // see LastError
	}, opts...)...)
	if err != nil {
		return nil, err
	}
	s.held = append(s.held, conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(Patience))
	return &NATS{conn, js}, err
}

// Subject names a generation's subject in a family such as "in" or "draft".
func Subject(family, id string) string { return "draftgate." + family + ".default." + id }

// Produce publishes events as one message, and waits for the acknowledgement.
func (n *NATS) Produce(id string, events ...string) error {
	_, err := n.JS.Publish(context.Background(), Subject("in", id), []byte(Lines(events...)))
	return err
}
