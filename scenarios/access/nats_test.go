package access_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// styles are the ways to take one committed record with a stock client.
var styles = map[string]func(t *testing.T, nc *rig.NATS, subject string) []byte{
	"pull": func(t *testing.T, nc *rig.NATS, subject string) []byte {
		c := must(must(nc.JS.Stream(t.Context(), ledger))(t).CreateOrUpdateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "billing", FilterSubject: subject}))(t)
		m := must(c.Next())(t)
		rig.Check(t, m.DoubleAck(t.Context()))
		if info := must(c.Info(t.Context()))(t); info.Name != "billing" || info.NumAckPending != 0 {
			t.Errorf("the consumer is %+v", info)
		}
		return m.Data()
	},
	"ordered": func(t *testing.T, nc *rig.NATS, subject string) []byte {
		c := must(nc.JS.OrderedConsumer(t.Context(), ledger, jetstream.OrderedConsumerConfig{FilterSubjects: []string{subject}}))(t)
		messages := must(c.Messages())(t)
		defer messages.Stop()
		return must(messages.Next(jetstream.NextMaxWait(rig.Patience)))(t).Data()
	},
	"older push": func(t *testing.T, nc *rig.NATS, subject string) []byte {
		m := must(must(must(nc.JetStream())(t).SubscribeSync(subject, nats.Durable("pushed")))(t).NextMsg(rig.Patience))(t)
		if rig.Check(t, m.AckSync()); !strings.HasPrefix(m.Subject, "draftgate.committed.") {
			t.Errorf("the subject is %s", m.Subject)
		}
		return m.Data
	},
	"older ordered": func(t *testing.T, nc *rig.NATS, subject string) []byte {
		return must(must(must(nc.JetStream())(t).SubscribeSync(subject, nats.OrderedConsumer()))(t).NextMsg(rig.Patience))(t).Data
	},
	"older pull": func(t *testing.T, nc *rig.NATS, subject string) []byte {
		return must(must(must(nc.JetStream())(t).PullSubscribe(subject, "pulled"))(t).Fetch(1))(t)[0].Data
	},
}

func TestEachKeyHasItsOwnConsumers(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	for _, c := range []struct{ name, workspace, role string }{{"one", "a", "consumer"}, {"two", "a", "auditor"}, {"one", "b", "admin"}, {"one", "default", "admin"}} {
		in := `"workspace":"` + c.workspace + `",`
		// A producer needs no inbox prefix.
		producer := must(s.Connect(nats.Token(admin(s).key(t, "for-"+c.name, "producer", in).token)))(t)
		must(producer.JS.Publish(t.Context(), "draftgate.in."+c.workspace+".g1", []byte(rig.Lines(rig.Answer("{}", c.workspace)...))))(t)
		nc := admin(s).key(t, c.name, c.role, in).connect(t)
		if c.workspace != "default" {
			stream := must(nc.JS.Stream(t.Context(), ledger))(t)
			for name := range stream.ConsumerNames(t.Context()).Name() {
				t.Errorf("a new key sees the consumer %s", name)
			}
			if stream.CachedInfo().State.Msgs != 0 {
				t.Error("it sees how much the ledger holds")
			}
		}
		for style, next := range styles {
			if record := next(t, nc, "draftgate.committed."+c.workspace+".*"); gjson.GetBytes(record, "result.text").Str != c.workspace {
				t.Errorf("%s of %v got %s", style, c, record)
			}
		}
	}
}

func TestAConsumerStaysInItsWorkspace(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	admin(s).answer(t, "g1", "{}", "Hello")
	owner := admin(s).key(t, "owner", "consumer", "").connect(t)
	theirs := must(owner.JS.CreateConsumer(t.Context(), ledger, jetstream.ConsumerConfig{Durable: "billing"}))(t)
	m := must(theirs.Next())(t)
	stored := must(m.Metadata())(t).Consumer

	nc := admin(s).key(t, "guest", "admin", `"workspace":"b",`).connect(t)
	for _, filters := range [][]string{{">"}, {"draftgate.committed.*.*"}, {"draftgate.ledger.b.*"}, {"draftgate.committed.b.*", "draftgate.committed.default.*"}} {
		_, err := nc.JS.CreateConsumer(t.Context(), ledger, jetstream.ConsumerConfig{FilterSubjects: filters})
		says(t, err, "consumes only draftgate.committed.b.*")
	}
	for _, name := range []string{"billing", stored} {
		if err := nc.JS.DeleteConsumer(t.Context(), ledger, name); !errors.Is(err, jetstream.ErrConsumerNotFound) {
			t.Errorf("deleting %s: %v", name, err)
		}
	}
	for name, want := range map[string]string{"a b": "can not contain", "a.b": "can not contain", strings.Repeat("x", 5000): "too long"} {
		request := `{"stream_name":"` + ledger + `","config":{"name":"` + name + `"}}`
		says(t, string(must(nc.Request("$JS.API.CONSUMER.CREATE."+ledger, []byte(request), rig.Patience))(t).Data), want)
	}
	rig.Check(t, nc.Publish(m.Reply(), []byte("+ACK")))
	must(nc.JS.AccountInfo(t.Context()))(t) // served after the acknowledgement
	if must(theirs.Info(t.Context()))(t).NumAckPending != 1 {
		t.Error("another key acknowledged the record")
	}
	for _, subject := range []string{"draftgate.in.default.g2", "draftgate.status.default.g1", "draftgate.catchup.default.g1", "$JS.API.STREAM.MSG.GET." + ledger} {
		rig.Check(t, errors.Join(nc.Publish(subject, nil), nc.Flush()))
		says(t, nc.LastError(), `Publish to "`+subject)
	}
	for _, subject := range []string{">", "draftgate.draft.*.*", "draftgate.draft.default.g1", "draftgate.committed.b.*", owner.Opts.InboxPrefix + ".>"} {
		must(nc.SubscribeSync(subject))(t)
		rig.Check(t, nc.Flush())
		says(t, nc.LastError(), `Subscription to "`+subject)
	}
}

func TestWhereAConsumerMayDeliver(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	admin(s).answer(t, "g1", "{}", "Hello")
	root, guest := admin(s).connect(t), admin(s).key(t, "guest", "consumer", "").connect(t)
	pushTo := func(nc *rig.NATS, subject string) error {
		_, err := nc.JS.CreatePushConsumer(t.Context(), ledger, jetstream.ConsumerConfig{Durable: "pushed", DeliverSubject: subject, FilterSubject: rig.Subject("committed", "*")})
		return err
	}
	for _, subject := range []string{rig.Subject("frame", "g2"), rig.Subject("draft", "g2"), rig.Subject("in", "g2"), "$JS.API.STREAM.PURGE." + ledger, "_DRAFTGATE.x"} {
		says(t, pushTo(root, subject), "cannot deliver")
		says(t, pushTo(guest, subject), "inbox prefix")
	}
	for _, nc := range []*rig.NATS{root, guest} {
		must(nc.JS.CreateConsumer(t.Context(), ledger, jetstream.ConsumerConfig{Durable: "pulled", FilterSubject: rig.Subject("committed", "*")}))(t)
		rig.Check(t, nc.PublishRequest("$JS.API.CONSUMER.MSG.NEXT."+ledger+".pulled", rig.Subject("frame", "g2"), nil))
		if must(nc.JS.Consumer(t.Context(), ledger, "pulled"))(t).CachedInfo().Delivered.Consumer != 0 {
			t.Error("a pull delivered to a draft")
		}
	}

	// The admin's own choice of subject works, also after a restart.
	rig.Check(t, pushTo(root, "orders.new"))
	root.Close()
	rig.Check(t, s.Restart())
	says(t, string(must(must(admin(s).connect(t).SubscribeSync("orders.new"))(t).NextMsg(rig.Patience))(t).Data), "Hello")
}

func TestWhatAsksForNoReplyStillArrives(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	for id, h := range map[string]holder{"g1": admin(s), "g2": admin(s).key(t, "backend", "consumer", "")} {
		rig.Check(t, admin(s).connect(t).Publish(rig.Subject("in", id), []byte(rig.Lines(rig.Answer("{}", "Hello")...))))
		equal(t, must(s.Await(id))(t), "state", "committed")
		c := must(h.connect(t).JS.CreateConsumer(t.Context(), ledger, jetstream.ConsumerConfig{Durable: id, FilterSubject: rig.Subject("committed", id)}))(t)
		rig.Check(t, must(c.Next())(t).Ack())
		rig.Check(t, rig.Eventually(func() error {
			if must(c.Info(t.Context()))(t).AckFloor.Consumer == 0 {
				return errors.New("the acknowledgement has not arrived")
			}
			return nil
		}))
	}
}

func TestHeadersOfEventsStayBehind(t *testing.T) {
	t.Parallel()
	nc := admin(rig.Node(t, "")).connect(t)
	for _, id := range []string{"g1", "g2"} {
		if must(nc.JS.Publish(t.Context(), rig.Subject("in", id), []byte(rig.Open("{}")), jetstream.WithMsgID("0")))(t).Duplicate {
			t.Errorf("the event of %s was shadowed", id)
		}
	}
}

func (h holder) webSocket(t *testing.T, origin string) (*nats.Conn, error) {
	inbox := h.want(t, 200, "GET /v1/me", "").Get("inbox").Str
	nc, err := nats.Connect(strings.Replace(h.s.URL, "http", "ws", 1), nats.ProxyPath("/nats"), nats.Token(h.token), nats.NoReconnect(), nats.Timeout(rig.Patience),
		nats.CustomInboxPrefix(inbox), nats.WebSocketConnectionHeaders(http.Header{"Origin": {origin}}), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	t.Cleanup(nc.Close)
	return nc, err
}

func TestAViewTokenOverWebSocket(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "cors_origins: ['https://app.example']")
	admin(s).want(t, 201, "POST /v1/generations", `{"id":"g1"}`)
	viewer := admin(s).view(t, `{"generation":"g1"}`)
	if _, err := viewer.webSocket(t, "https://other.example"); err == nil {
		t.Error("a foreign origin got in")
	}
	nc, neighbour := must(viewer.webSocket(t, "https://app.example"))(t), must(admin(s).view(t, `{"generation":"g1"}`).webSocket(t, s.URL))(t)
	frames := must(nc.SubscribeSync(rig.Subject("draft", "g1")))(t)
	rig.Check(t, nc.Flush())
	// Its answer would be a frame, and events that fail the generation.
	for _, family := range []string{"draft", "frame", "in"} {
		rig.Check(t, neighbour.PublishRequest(rig.Subject("catchup", "g1"), rig.Subject(family, "g1"), []byte("forged")))
	}
	says(t, string(must(neighbour.Request(rig.Subject("catchup", "g1"), nil, rig.Patience))(t).Data), `"state"`)
	equal(t, admin(s).answer(t, "g1", "{}", "Hello"), "state", "committed")
	var seen rig.Seen
	for !rig.Decided(seen.State) {
		rig.Check(t, seen.Apply(string(must(frames.NextMsg(rig.Patience))(t).Data)))
	}
	says(t, seen.Text, "Hello")
	for _, subject := range []string{rig.Subject("draft", "*"), rig.Subject("draft", "g2"), "_INBOX.>"} {
		must(nc.SubscribeSync(subject))(t)
		rig.Check(t, nc.Flush())
		says(t, nc.LastError(), `Subscription to "`+subject)
	}
	if strings.Contains(s.Log(), viewer.token) {
		t.Error("the token is in the log")
	}
}

// hold opens a draft stream and NATS connections, and returns a wait for their end.
func (h holder) hold(t *testing.T) (awaitEnd func()) {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	t.Cleanup(cancel)
	stream := must(h.s.Request(ctx, "GET", "/v1/generations/g1/draft", nil, h.header()))(t) //nolint:bodyclose // by the wait
	conns := []*nats.Conn{h.connect(t, nats.NoReconnect()).Conn, must(h.webSocket(t, h.s.URL))(t)}
	return func() {
		defer stream.Body.Close()
		says(t, string(must(io.ReadAll(stream.Body))(t)), "received")
		rig.Check(t, rig.Eventually(func() error {
			if !conns[0].IsClosed() || !conns[1].IsClosed() {
				return errors.New("a NATS connection is still open")
			}
			return nil
		}))
		h.want(t, 401, "GET /v1/me", "")
	}
}

func TestRevokingAKeyEndsWhatItOpened(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	web, bystander := admin(s).key(t, "web", "producer", ""), admin(s).key(t, "other", "producer", "").connect(t, nats.NoReconnect())
	opened := holder{s, web.want(t, 201, "POST /v1/generations", `{"id":"g1"}`).Get("view_token").Str}
	ends := []func(){web.hold(t), opened.hold(t)}

	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	silent, upload := io.Pipe()
	defer upload.Close()
	statuses := make(chan int, 2)
	for route, body := range map[string]io.Reader{"GET /v1/generations/g1?wait=5m": nil, "POST /v1/generations/g1/events": silent} {
		go func() {
			method, path, _ := strings.Cut(route, " ")
			reply, _ := s.Do(ctx, method, path, body, web.header())
			statuses <- reply.Status
		}()
	}
	must(io.WriteString(upload, "\n"))(t)
	time.Sleep(100 * time.Millisecond) // a request that came later would only be refused sooner

	admin(s).want(t, 200, "DELETE /v1/keys/web", "")
	for _, awaitEnd := range ends {
		awaitEnd()
		if status := <-statuses; status != 401 {
			t.Errorf("a waiting request ended with %d", status)
		}
	}
	rig.Check(t, bystander.Flush())
}

func TestExpiryEndsAViewTokensConnections(t *testing.T) {
	t.Parallel()
	root := admin(rig.Node(t, ""))
	root.want(t, 201, "POST /v1/generations", `{"id":"g1"}`)
	root.view(t, `{"generation":"g1","ttl":"3s"}`).hold(t)()
}
