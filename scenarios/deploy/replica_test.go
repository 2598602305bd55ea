//go:build linux

package deploy_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// A leader that is cut off goes on taking writes. Afterwards it drops them at about one
// every two seconds, and all that time it serves readers from the past.
func TestAReplicaThatIsBehindMisleadsNoReader(t *testing.T) {
	skipIfShort(t)
	calmly(t, func(t *trial) {
		b := bed.New(t, 3, 0, "").Start(t)
		late, key := b.Servers[0], domain.Key{Workspace: "default", ID: "g"}
		nc := must(jetstream.External{URL: bed.URL("draftgate", late.Addr)}.Dial(slog.New(slog.DiscardHandler)))(t)
		t.Cleanup(nc.Close)
		setUp := func(nc *nats.Conn) (s *jetstream.Streams) {
			rig.Check(t, bed.Eventually(func() (err error) {
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
				defer cancel()
				s, err = jetstream.Patiently(ctx, nc, func(ctx context.Context) (*jetstream.Streams, error) {
					return jetstream.Setup(ctx, nc, domain.DefaultLimits(), 0)
				})
				return err
			}))
			return s
		}
		setUp(b.Connect(t, "draftgate").Conn) // it knows of three servers, and so waits for the third
		s := setUp(nc)
		others := (&bed.Bed{Servers: b.Servers[1:]}).Connect(t, "draftgate")
		subjects := map[string]string{jetstream.LedgerStream: rig.Subject("ledger", "g"), jetstream.DraftsStream: rig.Subject("frame", "g")}
		for _, subject := range subjects { // a replica with an empty log has no vote
			must(others.JS.Publish(t.Context(), subject, []byte("stored")))(t)
		}
		must(b.Level(others, time.Hour, jetstream.LedgerStream, jetstream.DraftsStream))(t)
		for stream := range subjects {
			rig.Check(t, bed.Eventually(func() error {
				if must(b.Leader(others, stream))(t) == late {
					return nil
				}
				_, err := nc.Request("$JS.API.STREAM.LEADER.STEPDOWN."+stream, []byte(`{"placement":{"preferred":"nats1"}}`), time.Second)
				return errors.Join(errors.New("another server leads"), err)
			}))
		}

		late.Wires.Cut()
		for range 100 {
			for _, subject := range subjects {
				rig.Check(t, nc.Publish(subject, []byte("never acknowledged")))
			}
			time.Sleep(10 * time.Millisecond) // or they would share one Raft entry
		}
		const stored = 60
		for _, subject := range subjects {
			rig.Check(t, bed.Eventually(func() error {
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
				defer cancel()
				if ack, err := others.JS.Publish(ctx, subject, []byte("stored")); err != nil || ack.Sequence < stored {
					return errors.Join(errors.New("there is too little in the stream"), err)
				}
				return nil
			}))
		}
		late.Wires.Mend()
		there := (&bed.Bed{Servers: b.Servers[:1]}).Connect(t, "draftgate")
		for stream := range subjects {
			rig.Check(t, bed.Eventually(func() error { return onlyLeadersWith(there.Conn, stream, stored) }))
		}

		// Each reader has one chance in three of that replica. An error is no wrong answer.
		reads := []func(count func()) error{
			func(count func()) error { return s.Frames.Read(t.Context(), key, func([]byte) { count() }) },
			func(count func()) error {
				return s.Ledger.Read(t.Context(), 1, func(ledger.Entry) error { count(); return nil })
			},
			func(count func()) error {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				defer time.AfterFunc(2*rig.Patience, cancel).Stop()
				err := s.Ledger.Follow(ctx, 1, func(e ledger.Entry) error {
					if count(); e.Seq == stored {
						cancel()
					}
					return nil
				})
				if ctx.Err() != nil {
					return nil
				}
				return err
			},
		}
		const readers = 45
		outcomes := make(chan error, readers)
		for i := range readers {
			time.Sleep(80 * time.Millisecond) // at first NATS avoids the server that has just returned
			go func() {
				var got int
				err := bed.Eventually(func() error { got = 0; return reads[i%len(reads)](func() { got++ }) })
				if err == nil && got < stored {
					err = fmt.Errorf("a reader of kind %d got %d messages of %d", i%len(reads), got, stored)
				}
				outcomes <- err
			}()
		}
		for range readers {
			if err := <-outcomes; err != nil {
				t.Error(err)
			}
		}
		must(b.Level(others, 0, jetstream.LedgerStream, jetstream.DraftsStream))(t)
	})
}

// onlyLeadersWith fails unless every server that answers as a stream's leader has a
// message. One that was cut off goes on answering until it has heard of its successor.
func onlyLeadersWith(nc *nats.Conn, stream string, seq int) error {
	answers, err := nc.SubscribeSync(nc.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = answers.Unsubscribe() }()
	if err := nc.PublishRequest("$JS.API.STREAM.MSG.GET."+stream, answers.Subject, fmt.Appendf(nil, `{"seq":%d}`, seq)); err != nil {
		return err
	}
	for heard := false; ; heard = true {
		m, err := answers.NextMsg(time.Second)
		switch {
		case err != nil && heard:
			return nil
		case err != nil:
			return err
		case !gjson.GetBytes(m.Data, "message").Exists():
			return fmt.Errorf("a server answers %s", m.Data)
		}
	}
}
