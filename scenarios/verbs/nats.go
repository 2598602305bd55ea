package verbs

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func init() {
	Register("connect TOKEN", func(s *Script, args []string) error {
		conn, err := s.Server.Connect(nats.Token(args[0]))
		if err == nil {
			Keep(s, "", conn)
		}
		return err
	})
	Register("publish ID EVENT...", func(s *Script, args []string) error {
		return s.NATS().Produce(args[0], s.Body(args[1:]))
	})
	Register("request SUBJECT [LINE...]", func(s *Script, args []string) error {
		m, err := s.NATS().Request(args[0], []byte(s.Body(args[1:])), rig.Patience)
		if err == nil {
			s.Print(string(m.Data))
		}
		return err
	})
	Register("may publish|subscribe SUBJECT", may)
	Register("consume DURABLE", consume)
}

// NATS returns the script's connection, which has the admin key unless the verb
// connect gave another.
func (s *Script) NATS() *rig.NATS {
	conn, ok := Kept[*rig.NATS](s, "")
	if !ok {
		var err error
		conn, err = s.Server.Connect()
		s.Check(err)
		Keep(s, "", conn)
	}
	return conn
}

// may fails if the server refuses. A connection keeps its last error, so each try
// has its own.
func may(s *Script, args []string) error {
	conn, err := s.Server.Connect(nats.Token(s.NATS().Opts.Token))
	s.Check(err)
	defer conn.Close()
	switch args[0] {
	case "publish":
		err = conn.Publish(args[1], []byte("{}"))
	case "subscribe":
		_, err = conn.SubscribeSync(args[1])
	default:
		err = fmt.Errorf("%q is neither publish nor subscribe", args[0])
	}
	s.Check(errors.Join(err, conn.Flush()))
	return conn.LastError()
}

// consume prints and acknowledges a durable consumer's next committed record. It
// fails if there is none.
func consume(s *Script, args []string) error {
	ctx := context.Background()
	consumer, err := s.NATS().JS.CreateOrUpdateConsumer(ctx, "DRAFTGATE_LEDGER", jetstream.ConsumerConfig{
		Durable: args[0], FilterSubject: rig.Subject("committed", "*"), AckPolicy: jetstream.AckExplicitPolicy,
	})
	s.Check(err)
	if info := consumer.CachedInfo(); info.NumPending == 0 && info.NumAckPending == 0 {
		return errors.New("there is no new record")
	}
	m, err := consumer.Next(jetstream.FetchMaxWait(rig.Patience))
	s.Check(err)
	s.Print(string(m.Data()))
	s.Check(m.DoubleAck(ctx))
	return nil
}
