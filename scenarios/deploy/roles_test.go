//go:build linux

package deploy_test

import (
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// testRoles holds accounts.conf to what docs/cluster.md says of it.
func testRoles(t *trial, b *bed.Bed) {
	service := b.Connect(t, "draftgate")
	ledger := must(service.JS.Stream(t.Context(), "DRAFTGATE_LEDGER"))(t)
	must(ledger.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "backend", FilterSubject: rig.Subject("committed", "*")}))(t)
	rig.Check(t, b.Connect(t, "producer").Produce("roles", rig.Answer("{}", "Hello.")...))
	must(b.Nodes[0].Await("roles"))(t)

	t.Run("a backend pulls and acknowledges", func(t *trial) {
		js := must(jetstream.NewWithAPIPrefix(b.Connect(t, "backend").Conn, "draftgate.api"))(t)
		consumer := must(js.Consumer(t.Context(), "DRAFTGATE_LEDGER", "backend"))(t)
		m := must(consumer.Next(jetstream.FetchMaxWait(rig.Patience)))(t)
		want(t, rig.Reply{Body: string(m.Data())}, "result.text", "Hello.")
		rig.Check(t, m.DoubleAck(t.Context()))
		if _, err := js.CreateConsumer(t.Context(), "DRAFTGATE_LEDGER", jetstream.ConsumerConfig{}); err == nil {
			t.Error("it made a consumer of its own")
		}
	})

	t.Run("no password, no entry", func(t *trial) {
		if _, err := nats.Connect(b.Servers[0].Addr, nats.Timeout(rig.Patience)); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("got %v", err)
		}
	})

	subjects := []string{"$JS.API.STREAM.INFO.DRAFTGATE_LEDGER", "draftgate.in.other.x", "draftgate.draft.other.x", "draftgate.secret.x", "draftgate.ask.x"}
	for _, family := range []string{"in", "status", "catchup", "draft", "frame", "ledger", "committed"} {
		subjects = append(subjects, rig.Subject(family, "x"))
	}
	for user, may := range map[string][]string{
		"producer": {"publish draftgate.in.default.x", "publish draftgate.status.default.x"},
		"viewer":   {"publish draftgate.catchup.default.x", "subscribe draftgate.draft.default.x"},
		"backend":  nil,
	} {
		t.Run("what a "+user+" may", func(t *trial) {
			for _, subject := range subjects {
				for _, verb := range []string{"publish", "subscribe"} {
					nc := b.Connect(t, user)
					if verb == "publish" {
						rig.Check(t, nc.Publish(subject, nil))
					} else {
						must(nc.SubscribeSync(subject))(t)
					}
					rig.Check(t, nc.Flush())
					if use := verb + " " + subject; errors.Is(nc.LastError(), nats.ErrPermissionViolation) == slices.Contains(may, use) {
						t.Errorf("%s: the server says %v", use, nc.LastError())
					}
					nc.Close()
				}
			}
		})
	}

	t.Run("a reply subject leads nowhere", func(t *trial) {
		inside := must(service.SubscribeSync("draftgate.*.default.aimed"))(t)
		other := b.Connect(t, "viewer")
		watching := must(other.SubscribeSync(rig.Subject("draft", "aimed")))(t)
		rig.Check(t, errors.Join(service.Flush(), other.Flush()))
		for user, subject := range map[string]string{
			"producer": rig.Subject("in", "roles"), "viewer": rig.Subject("catchup", "roles"),
			"backend": "draftgate.api.CONSUMER.INFO.DRAFTGATE_LEDGER.backend",
		} {
			nc := b.Connect(t, user)
			for _, family := range []string{"ledger", "committed", "frame", "draft", "in"} {
				if user != "producer" || family != "in" { // it may write there anyway
					rig.Check(t, nc.PublishRequest(subject, rig.Subject(family, "aimed"), nil))
				}
			}
			must(nc.Request(subject, nil, rig.Patience))(t) // so the request is one that gets answers
		}
		for _, sub := range []*nats.Subscription{inside, watching} {
			if m, err := sub.NextMsg(300 * time.Millisecond); err == nil {
				t.Errorf("an answer landed on %s: %s", m.Subject, m.Data)
			}
		}
	})
}
