package contract

import (
	"github.com/coder/websocket"

	"github.com/draftgate/draftgate/scenarios/rig"
)

const (
	actor = "Draftgate-Actor: Mia"
	trace = "Traceparent: 00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
)

// answer feeds a whole generation, which must come to the state.
func (c *client) answer(id, state string, events ...string) rig.Reply {
	c.Helper()
	c.call(200, "POST /v1/generations/"+id+"/events", rig.Lines(events...), trace)
	view := c.call(200, "GET /v1/generations/"+id+"?wait=30s", "")
	if view.Get("state").Str != state {
		c.Fatalf("%s should be %s: %v", id, state, view)
	}
	return view
}

func (c *client) generations() {
	const full = `{"id":"full","policy":"rich","session":"s","principal":"ann","prompt_version":"1","operation":"o","parent":"plain","source":"model",
		"tools":{"look":{"type":"object"}},"schema":{"type":"object"},"sources":["a"],"metadata":{"k":"v"}}`
	c.answer("plain", "committed", rig.Answer("{}", "Hello")...)
	c.call(201, "POST /v1/generations", full, trace)
	c.call(200, "POST /v1/generations", full)
	c.call(409, "POST /v1/generations", `{"id":"full"}`)
	c.call(400, "POST /v1/generations", `{"policy":"nothing"}`)
	c.answer("full", "committed",
		`{"seq":1,"type":"delta","kind":"reasoning","text":"Hm.","last":true}`,
		rig.Delta(2, `{"to":"ann@example.org"}`),
		`{"seq":3,"type":"delta","item":"c","kind":"tool_call","call_id":"c1","name":"look","text":"{}"}`,
		`{"seq":4,"type":"end","status":"completed","reason":"stop","provider_id":"p","usage":{"output_tokens":3}}`)
	c.answer("unfit", "failed", rig.Answer(`{"schema":{"type":"object"}}`, "[]")...)
	c.answer("blocked", "failed", rig.Answer(`{"policy":"rich"}`, "Try acme now.")...)
	c.answer("cut", "incomplete", rig.Open("{}"), `{"seq":1,"type":"end","status":"incomplete","reason":"its_own_word"}`)

	c.call(400, "POST /v1/generations/plain/events", `{"seq":1}`)
	c.call(404, "POST /v1/generations/nothing/events", rig.Delta(1, "a"))
	c.call(409, "POST /v1/generations/plain/events", rig.Open(`{"session":"other"}`))
	c.call(413, "POST /v1/generations/plain/events", rig.Delta(1, string(make([]byte, 11000))))

	c.call(201, "POST /v1/generations", `{"id":"raw"}`)
	c.call(200, "POST /v1/generations/raw/stream?dialect=openai-chat", rig.ChatDelta("Hi")+rig.ChatEnd)
	c.call(409, "POST /v1/generations/raw/stream?dialect=openai-chat", rig.ChatEnd)
	c.call(404, "POST /v1/generations/nothing/stream?dialect=gemini", "")

	c.call(201, "POST /v1/generations/full/versions", `{"base":1,"text":"{\"to\":\"bo@example.org\"}","note":"wrong person"}`, actor)
	c.call(409, "POST /v1/generations/full/versions", `{"base":1,"text":"{}"}`)
	c.call(422, "POST /v1/generations/full/versions", `{"base":2,"text":"[]"}`)
	c.call(404, "POST /v1/generations/nothing/versions", `{"base":1,"text":""}`)
	c.call(200, "POST /v1/generations/full/retract", `{"version":2,"reason":"out of date"}`, actor)
	c.call(409, "POST /v1/generations/full/retract", `{"version":1}`)
	c.call(404, "POST /v1/generations/nothing/retract", `{"version":1}`)

	for _, rest := range []string{"", "/history", "/records", "/draft"} {
		for _, id := range []string{"full", "unfit", "blocked", "cut", "raw"} {
			c.call(200, "GET /v1/generations/"+id+rest, "")
		}
		c.call(404, "GET /v1/generations/nothing"+rest, "")
	}
	next := c.call(200, "GET /v1/generations?limit=1", "").Get("next").Str
	c.call(200, "GET /v1/generations?after="+next, "")
	c.call(200, "GET /v1/generations?state=committed&session=s&principal=ann&operation=o&"+period, "")
	c.call(400, "GET /v1/generations?state=nothing", "")
	c.call(200, "GET /v1/overview?window=5m", "")
	c.call(400, "GET /v1/overview?window=soon", "")
}

func (c *client) drafts() {
	c.call(200, "POST /v1/generations/live/events?brief=true", rig.Lines(rig.Open(`{"session":"chat"}`), rig.Delta(1, "One two ")))
	token := c.call(200, "POST /v1/view-tokens", `{"generation":"live","ttl":"1h"}`).Get("token").Str
	c.call(200, "POST /v1/view-tokens", `{"session":"chat"}`)
	c.call(200, "GET /v1/me?token="+token, "", "Authorization:")
	c.call(403, "GET /v1/generations/plain/draft?token="+token, "", "Authorization:")

	own := c.begin(200, "GET /v1/generations/live/draft?from=0&token="+token, "", "Authorization:")
	session := c.begin(200, "GET /v1/sessions/chat/draft", "", "Last-Event-ID: 3")
	c.call(200, "POST /v1/generations/live/cancel?token="+token, "", "Authorization:", actor)
	own()
	session()
	c.call(200, "POST /v1/generations/live/cancel", "")
	c.call(404, "POST /v1/generations/nothing/cancel", "")
	c.call(200, "GET /v1/generations/plain/draft?format=ai-sdk", "")
	c.call(204, "GET /v1/sessions/chat/draft", "")
	c.call(400, "GET /v1/sessions/chat/draft?format=nothing", "")

	c.call(400, "GET /nats", "")
	socket, resp, err := websocket.Dial(c.Context(), c.server.URL+"/nats", nil) //nolint:bodyclose // it is the socket
	rig.Check(c, err)
	c.holdResponse("GET /nats", c.operations()["GET /nats"], rig.Reply{Status: resp.StatusCode, Header: resp.Header})
	_ = socket.CloseNow()
}
