package contract

import (
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// channel is that of an operation in asyncapi.json. Subjects come from there alone,
// so a wrong address gets no answer.
func (d *documents) channel(operation string) element {
	return d.follow(d.at("asyncapi.json#/operations/" + operation + "/channel"))
}

func subject(channel element, id string) string {
	return strings.NewReplacer("{workspace}", "default", "{id}", id).Replace(channel.get("address").text())
}

func (d *documents) holdMessage(channel element, name, data string) {
	d.Helper()
	listed := channel.get("messages").get(name)
	if d.met[listed.place] = true; listed.value == nil {
		d.Fatalf("schemas/%s is missing", listed.place)
	}
	message, values := d.follow(listed), []string{data}
	if message.get("contentType").text() == "application/x-ndjson" {
		values = slices.Collect(strings.Lines(data))
	}
	if payload := message.get("payload"); payload.value != nil {
		for _, value := range values {
			d.hold(listed.place, payload, d.parse(listed.place, value))
		}
	}
}

// ask sends a request, whose reply must be the message of that name.
func (c *client) ask(n *rig.NATS, operation, id, request, reply string) {
	c.Helper()
	channel := c.channel(operation)
	m, err := n.Request(subject(channel, id), []byte(request), rig.Patience)
	rig.Check(c, err)
	if reply != "error" {
		c.holdMessage(channel, "request", request)
	}
	c.holdMessage(c.follow(c.at("asyncapi.json#/operations/"+operation+"/reply/channel")), reply, string(m.Data))
}

func (c *client) subjects() {
	n, err := c.server.Connect()
	rig.Check(c, err)
	in, draft := c.channel("takeEvents"), c.channel("sendDraft")
	frames, err := n.SubscribeSync(subject(draft, "nats"))
	rig.Check(c, err)
	events := rig.Lines(rig.Answer(`{"session":"s"}`, "One ", "two.")...)
	c.holdMessage(in, "events", events)
	_, err = n.JS.Publish(c.Context(), subject(in, "nats"), []byte(events), jetstream.WithExpectStream("DRAFTGATE_INBOX"))
	rig.Check(c, err)
	for state := ""; state != "committed"; {
		m, err := frames.NextMsg(rig.Patience)
		rig.Check(c, err)
		c.holdMessage(draft, "frame", string(m.Data))
		state = gjson.GetBytes(m.Data, "state").Str
	}
	for _, id := range []string{"nats", "full", "paid", "unfit"} {
		c.ask(n, "answerStatus", id, "", "view")
		c.ask(n, "answerCatchup", id, `{"from":0}`, "frames")
	}
	c.ask(n, "answerStatus", "nothing", "", "error")
	c.ask(n, "answerCatchup", "nothing", `{}`, "error")
	c.ask(n, "answerCatchup", "nats", `{"from":-1}`, "error")
}

func (c *client) committedSubject() {
	n, err := c.server.Connect()
	rig.Check(c, err)
	channel := c.channel("sendCommitted")
	consumer, err := n.JS.CreateConsumer(c.Context(), "DRAFTGATE_LEDGER", jetstream.ConsumerConfig{Durable: "contract", FilterSubject: subject(channel, "*")})
	rig.Check(c, err)
	c.call(200, "POST /v1/generations/nats/retract", `{"version":1}`)
	for kind := ""; kind != "retracted"; { // the earlier one is erased, so this is the last
		m, err := consumer.Next(jetstream.FetchMaxWait(rig.Patience))
		rig.Check(c, err)
		c.holdMessage(channel, "record", string(m.Data()))
		kind = gjson.GetBytes(m.Data(), "type").Str
	}
}
