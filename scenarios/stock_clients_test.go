package scenarios_test

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/rig"
)

const (
	ledgerStream = "DRAFTGATE_LEDGER"
	committed    = "draftgate.committed.default.*"
)

// stockClient is what a backend does with one of the NATS library's JetStream APIs.
type stockClient struct {
	publish func(subject, data string) (stream string)
	// next takes a record from a durable consumer, and acknowledges it.
	next func() []byte
	// last reads the ledger's newest record, by stream info and message get.
	last func() []byte
}

func currentAPI(t *testing.T, nc *nats.Conn) stockClient {
	ctx, js := t.Context(), must(jetstream.New(nc, jetstream.WithDefaultTimeout(rig.Patience)))(t)
	stream := must(js.Stream(ctx, ledgerStream))(t)
	consumer := must(stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: "billing", FilterSubject: committed}))(t)
	return stockClient{
		publish: func(subject, data string) string { return must(js.Publish(ctx, subject, []byte(data)))(t).Stream },
		next: func() []byte {
			m := must(consumer.Next(jetstream.FetchMaxWait(rig.Patience)))(t)
			rig.Check(t, m.DoubleAck(ctx))
			return m.Data()
		},
		last: func() []byte { return must(stream.GetMsg(ctx, must(stream.Info(ctx))(t).State.LastSeq))(t).Data },
	}
}

func olderAPI(t *testing.T, nc *nats.Conn, push bool) stockClient {
	js := must(nc.JetStream(nats.MaxWait(rig.Patience)))(t)
	var next func() *nats.Msg
	if push {
		sub := must(js.SubscribeSync(committed, nats.Durable("billing")))(t)
		next = func() *nats.Msg { return must(sub.NextMsg(rig.Patience))(t) }
	} else {
		sub := must(js.PullSubscribe(committed, "billing"))(t)
		next = func() *nats.Msg { return must(sub.Fetch(1))(t)[0] }
	}
	return stockClient{
		publish: func(subject, data string) string { return must(js.Publish(subject, []byte(data)))(t).Stream },
		next: func() []byte {
			m := next()
			rig.Check(t, m.AckSync())
			return m.Data
		},
		last: func() []byte {
			return must(js.GetMsg(ledgerStream, must(js.StreamInfo(ledgerStream))(t).State.LastSeq))(t).Data
		},
	}
}

func TestStockNATSClients(t *testing.T) {
	t.Parallel()
	for name, api := range map[string]func(*testing.T, *nats.Conn) stockClient{
		"jetstream":  currentAPI,
		"older pull": func(t *testing.T, nc *nats.Conn) stockClient { return olderAPI(t, nc, false) },
		"older push": func(t *testing.T, nc *nats.Conn) stockClient { return olderAPI(t, nc, true) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := rig.Node(t, "")
			// The durable consumer goes on where it was: g1 does not come again.
			for _, id := range []string{"g1", "g2"} {
				nc := must(nats.Connect(s.NATSURL, nats.Token(s.Token), nats.Timeout(rig.Patience)))(t)
				t.Cleanup(nc.Close)
				useStockClient(t, nc, api(t, nc), id)
				nc.Close()
				rig.Check(t, s.Restart())
			}
		})
	}
}

func useStockClient(t *testing.T, nc *nats.Conn, client stockClient, id string) {
	frames := must(nc.SubscribeSync("draftgate.draft.default.*"))(t)
	request := func(family, body string) string {
		return string(must(nc.Request("draftgate."+family+".default."+id, []byte(body), rig.Patience))(t).Data)
	}
	for seq, event := range rig.Answer(`{"session":"s1"}`, "Hello, ", "world.") {
		if stream := client.publish("draftgate.in.default."+id, event); stream != "DRAFTGATE_INBOX" {
			t.Errorf("an event went to the stream %s", stream)
		}
		if status := request("status", ""); gjson.Get(status, "next_seq").Int() != int64(seq+1) {
			t.Errorf("after seq %d was acknowledged, the status is %s", seq, status)
		}
	}

	var live rig.Seen
	for !rig.Decided(live.State) {
		rig.Check(t, live.Apply(string(must(frames.NextMsg(rig.Patience))(t).Data)))
	}
	returning := rig.Seen{Cursor: 7, Text: "Hello, "}
	for frame := range strings.Lines(request("catchup", `{"from":7}`)) {
		rig.Check(t, returning.Apply(frame))
	}
	for _, seen := range []rig.Seen{live, returning} {
		answer{text: "Hello, world."}.checkDraft(t, seen)
	}

	for _, record := range [][]byte{client.next(), client.last()} {
		if got := gjson.GetBytes(record, "[type,generation,version,session,result.text]").Raw; got != `["committed","`+id+`",1,"s1","Hello, world."]` {
			t.Errorf("the record of %s is %s", id, record)
		}
	}
}

// The older API subscribes before it creates the consumer, and a client may have
// inboxes of its own naming.
func TestTheAdminChoosesWhereRecordsAreDelivered(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	for _, id := range []string{"g1", "g2"} {
		nc := must(nats.Connect(s.NATSURL, nats.Token(s.Token), nats.Timeout(rig.Patience), nats.CustomInboxPrefix("billing.inbox")))(t)
		t.Cleanup(nc.Close)
		js := must(nc.JetStream(nats.MaxWait(rig.Patience)))(t)
		pushed := must(js.SubscribeSync(committed, nats.Durable("pushed"), nats.DeliverSubject("orders.new")))(t)
		pulled := must(js.PullSubscribe(committed, "pulled"))(t)
		must(js.Publish("draftgate.in.default."+id, []byte(rig.Lines(rig.Answer("{}", "Hello")...))))(t)
		for _, m := range []*nats.Msg{must(pushed.NextMsg(rig.Patience))(t), must(pulled.Fetch(1))(t)[0]} {
			if rig.Check(t, m.AckSync()); m.Subject != "draftgate.committed.default."+id {
				t.Errorf("the record of %s came as %s", id, m.Subject)
			}
		}
		nc.Close()
		rig.Check(t, s.Restart())
	}
}
