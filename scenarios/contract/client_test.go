package contract

import (
	"context"

	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// client talks to a real server, and holds each exchange to openapi.json.
type client struct {
	*documents
	server *rig.Server
	bank   *bank.Bank
	// mux finds a request's operation.
	mux *http.ServeMux
}

func newClient(d *documents, server *rig.Server, b *bank.Bank) *client {
	c := &client{d, server, b, http.NewServeMux()}
	for pattern := range d.operations() {
		c.mux.HandleFunc(pattern, func(http.ResponseWriter, *http.Request) {})
	}
	return c
}

// call sends "METHOD PATH", whose answer must have the status.
func (c *client) call(status int, request, body string, headers ...string) rig.Reply {
	c.Helper()
	return c.begin(status, request, body, headers...)()
}

// begin is call for a stream: it returns after the headers, and finish reads the rest.
func (c *client) begin(status int, request, body string, headers ...string) (finish func() rig.Reply) {
	c.Helper()
	ctx, cancel := context.WithTimeout(c.Context(), rig.Patience)
	method, path, _ := strings.Cut(request, " ")
	resp, err := c.server.Request(ctx, method, path, strings.NewReader(body), headers...) //nolint:bodyclose // finish does
	rig.Check(c, err)
	return func() rig.Reply {
		c.Helper()
		defer cancel()
		defer resp.Body.Close()
		data, err := io.ReadAll(resp.Body)
		rig.Check(c, err)
		reply := rig.Reply{Status: resp.StatusCode, Header: resp.Header, Body: string(data)}
		if reply.Status != status {
			c.Errorf("%s: got %v, want %d", request, reply, status)
		}
		c.holdExchange(resp.Request, body, reply)
		return reply
	}
}

func (c *client) holdExchange(r *http.Request, body string, reply rig.Reply) {
	c.Helper()
	c.mux.ServeHTTP(httptest.NewRecorder(), r) // sets the pattern and the path's values
	what, op := fmt.Sprintf("%s %s (%d)", r.Method, r.URL.RequestURI(), reply.Status), c.operations()[r.Pattern]
	if op.value == nil {
		c.Fatalf("%s has no operation in schemas/openapi.json", what)
	}
	// A request that is refused may be wrong on purpose.
	if reply.OK() {
		c.holdParameters(what, op, r)
		content := c.follow(op.get("requestBody")).get("content")
		switch {
		case body != "" && content.value == nil:
			c.Errorf(`%s has a body: add a "requestBody" to schemas/%s`, what, op.place)
		case body != "":
			c.holdBody("the body of "+what, content, content.names()[0], body)
		case c.follow(op.get("requestBody")).get("required").value == true:
			c.Errorf("%s needs no body, but schemas/%s requires one", what, op.place)
		}
	}
	c.holdResponse(what, op, reply)
}

// ownHeader reports whether a header means something to draftgate in particular.
func ownHeader(name string) bool {
	return strings.HasPrefix(name, "Draftgate-") || slices.Contains([]string{"Last-Event-Id", "Traceparent", "Location", "Retry-After"}, name)
}

func (c *client) holdParameters(what string, op element, r *http.Request) {
	c.Helper()
	query, header := r.URL.Query(), r.Header.Clone()
	query.Del("token")
	for _, p := range op.get("parameters").children() {
		p = c.follow(p)
		name := p.get("name").text()
		value := map[string]string{"path": r.PathValue(name), "query": query.Get(name), "header": header.Get(name)}[p.get("in").text()]
		if value != "" {
			c.met[p.place] = true
			c.holdText(name+" in "+what, p.get("schema"), value)
		} else if p.get("required").value == true {
			c.Errorf("%s lacks %s, but schemas/%s requires it", what, name, p.place)
		}
		query.Del(name)
		header.Del(name)
	}
	for name := range header {
		if ownHeader(name) {
			query.Set(name, "")
		}
	}
	for name := range query {
		c.Errorf(`%s: add %s to the "parameters" of schemas/%s`, what, name, op.place)
	}
}

// holdText takes the value of a parameter or a header.
func (d *documents) holdText(what string, schema element, text string) {
	d.Helper()
	if _, err := strconv.Atoi(text); err == nil && d.follow(schema).get("type").text() == "integer" {
		d.hold(what, schema, d.parse(what, text))
	} else {
		d.hold(what, schema, text)
	}
}

// response finds the description of a status among the responses of op.
func (d *documents) response(op element, status string) element {
	if n := op.get("responses").get(status); n.value != nil {
		return d.follow(n)
	}
	return d.follow(op.get("responses").get("default"))
}

func (d *documents) holdResponse(what string, op element, reply rig.Reply) {
	d.Helper()
	status := strconv.Itoa(reply.Status)
	listed, response := op.get("responses").get(status), d.response(op, status)
	d.met[listed.place] = true
	codes, code := response.get("x-codes"), reply.Get("error.code").Str
	if response.value == nil || listed.value == nil && reply.OK() ||
		codes.value != nil && (!slices.Contains(codes.texts(), code) || httpio.Status(domain.Code(code)) != reply.Status) {
		d.Errorf(`%s: the status, or its code %q, is not described: add %q to the "responses" of schemas/%s`, what, code, status, op.place)
		return
	}
	for name := range reply.Header {
		if header := d.follow(response.get("headers").get(name)); header.value != nil {
			d.holdText(name+" of "+what, header.get("schema"), reply.Header.Get(name))
		} else if ownHeader(name) {
			d.Errorf(`%s: add %s to the "headers" of schemas/%s`, what, name, response.place)
		}
	}
	// The AI SDK's own client judges its chunks, in scenarios/javascript.
	if reply.Body != "" && reply.Header.Get("X-Vercel-Ai-Ui-Message-Stream") == "" {
		media, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
		d.holdBody("the answer to "+what, response.get("content"), media, reply.Body)
	}
}

func (d *documents) holdBody(what string, content element, media, body string) {
	d.Helper()
	switch schema := content.get(media).get("schema"); {
	case content.get(media).value == nil:
		d.Errorf("%s: add %q to schemas/%s", what, media, content.place)
	case schema.value == nil:
	case media == "application/json":
		d.hold(what, schema, d.parse(what, body))
	default:
		for line := range strings.Lines(body) {
			if data, ok := strings.CutPrefix(line, "data: "); ok || media != "text/event-stream" {
				d.hold(what, schema.get("items"), d.parse(what, data))
			}
		}
	}
}

// period is a query that every time of this test lies in.
var period = url.Values{"since": {"2001-01-01T00:00:00+01:00"}, "until": {"2999-01-01T00:00:00Z"}}.Encode()
