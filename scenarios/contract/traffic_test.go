package contract

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

const settings = `
limits: {event: 65536, open_generations: 8}
keys: [{name: fixed, token_env: CONTRACT_TOKEN, roles: [relay], quota: {tokens: 1000000, per: 24h}}]
upstreams:
  - {name: o, api: openai, url: "$PEER/v1"}
  - {name: a, api: anthropic, url: "$PEER"}
  - {name: g, api: gemini, url: "$PEER"}
policies:
  rich:
    show_reasoning: true
    log_raw_matches: true
    guardrails:
      - {name: mail, type: pii, entities: [email], action: mask}
      - {name: rival, type: keyword, keywords: [acme], action: block}
      - {name: vendor, type: external, stage: output, action: block, url: "$PEER/check", secret_env: CONTRACT_SECRET, timeout: 30s}
  pay:
    tools:
      transfer:
        schema: {type: object, properties: {amount: {type: integer}}}
        checks: [{expr: "args.amount <= 1000", message: "over the limit"}]
        approval: "args.amount > 10"
        approval_timeout: 1d
        describe: "Pay {{.amount}}"
        run: {url: "$BANK/transfers", compensate_url: "$BANK/refunds", secret_env: CONTRACT_SECRET, timeout: 30s}
`

const relayToken = "contract-relay-token-0123456789abcdef"

// TestTraffic uses every route and subject of one server. Later steps build on earlier ones.
func TestTraffic(t *testing.T) {
	b := bank.New()
	tool, peer := httptest.NewServer(b), httptest.NewServer(http.HandlerFunc(answerAsPeer))
	t.Cleanup(tool.Close)
	t.Cleanup(peer.Close)
	t.Cleanup(b.Release)
	t.Setenv("CONTRACT_SECRET", b.Secret)
	t.Setenv("CONTRACT_TOKEN", relayToken)
	yaml := os.Expand(settings, func(name string) string { return map[string]string{"BANK": tool.URL, "PEER": peer.URL}[name] })
	c := newClient(load(t), rig.Node(t, yaml), b)

	for _, step := range []func(){
		c.service, c.generations, c.drafts, c.actions, c.guardrails, c.access, c.gateway, c.refusals,
		c.subjects, c.readLedger, c.erasure, c.readLedger, c.committedSubject, c.overload, c.restore, c.readLedger,
	} {
		step()
	}
	c.nothingIsLeftOver()
}

// answerAsPeer plays the checker and the providers.
func answerAsPeer(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	media, answer := "application/json", `{}`
	switch path := r.URL.Path; {
	case path == "/check":
		answer = `{"flagged":false}`
	case gjson.GetBytes(body, "model").Str == "payer":
		answer = `{"id":"m","type":"message","role":"assistant","content":[{"type":"tool_use","id":"c1","name":"transfer","input":{"amount":5}}],"stop_reason":"tool_use"}`
	case gjson.GetBytes(body, "stream").Bool():
		media, answer = "text/event-stream", rig.ChatDelta("Hi")+rig.ChatEnd
	case strings.HasSuffix(path, "/responses"):
		answer = `{"id":"r","object":"response","status":"completed","output":[{"id":"m","type":"message","role":"assistant","content":[{"type":"output_text","text":"Hi"}]}]}`
	case strings.HasSuffix(path, "/messages"):
		answer = `{"id":"m","type":"message","role":"assistant","content":[{"type":"text","text":"Hi"}],"stop_reason":"end_turn","usage":{"input_tokens":1,"output_tokens":1}}`
	case strings.HasSuffix(path, ":generateContent"):
		answer = `{"candidates":[{"content":{"role":"model","parts":[{"text":"Hi"}]},"finishReason":"STOP"}]}`
	}
	w.Header().Set("Content-Type", media)
	_, _ = io.WriteString(w, answer)
}

// refusals makes on each route the mistakes that can be made on any.
func (c *client) refusals() {
	wildcard := regexp.MustCompile(`\{\w+\}`)
	for pattern, op := range c.operations() {
		request := wildcard.ReplaceAllString(pattern, "nothing")
		if security := op.get("security"); security.value == nil || len(security.names()) > 0 {
			c.call(401, request, "", "Authorization:")
		}
		if op.get("tags").get("0").text() == "gateway" {
			continue
		}
		if strings.Contains(pattern, "/generations/{id}") {
			c.call(400, wildcard.ReplaceAllString(pattern, "not.an.id"), "")
		}
		if schema := op.get("requestBody").get("content").get("application/json").get("schema"); schema.value != nil {
			c.call(400, request, `{"misspelt":1}`)
			c.call(413, request, strings.Repeat(" ", 65537))
			if closed := c.follow(schema).get("additionalProperties").value == false || schema.get("unevaluatedProperties").value == false; !closed {
				c.Errorf(`the server refuses unknown fields: add "additionalProperties": false to schemas/%s`, schema.place)
			}
		}
	}
}

// overload leaves the server full.
func (c *client) overload() {
	for range 8 {
		c.call(201, "POST /v1/generations", `{"operation":"invoice-9"}`)
	}
	c.call(429, "POST /v1/generations", "")
	c.call(429, "POST /v1/generations/one-more/events", rig.Open("{}"))
}

// outOfReach is described, but needs another kind of server.
var outOfReach = []string{
	"openapi.json#/paths/~1nats/get/responses/404", // an external cluster
}

// nothingIsLeftOver fails for whatever is described and has not been met.
func (c *client) nothingIsLeftOver() {
	want := func(n element, what string) {
		if !c.met[n.place] && !slices.Contains(outOfReach, n.place) {
			c.met[n.place] = true
			c.Errorf("schemas/%s was never met: have a step of TestTraffic %s, or take it out", unescape.Replace(n.place), what)
		}
	}
	for _, kind := range c.at("record.schema.json#/oneOf").children() {
		want(c.follow(kind).get("properties").get("type"), "write a record of this type")
	}
	c.holdTypes()
	c.eachProperty(func(n element) { want(n, "send or get this field") })
	for _, op := range c.operations() {
		for _, status := range op.get("responses").names() {
			if status != "default" {
				want(op.get("responses").get(status), "get this status")
			}
		}
		for _, p := range op.get("parameters").children() {
			want(c.follow(p), "send this parameter")
		}
	}
	for _, channel := range c.at("asyncapi.json#/channels").children() {
		for _, message := range channel.get("messages").children() {
			want(message, "send or get this message")
		}
	}
}
