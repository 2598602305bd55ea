package gateway

import (
	"cmp"
	"compress/gzip"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/prompt"
	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

// call is one request of a client.
type call struct {
	*Gateway
	w       http.ResponseWriter
	r       *http.Request
	dialect dialect.Name
	model   string
	// streamed is set if the answer is to be a stream.
	streamed bool

	token  string
	caller access.Caller
	key    domain.Key
	fields event.Open
	policy *policy.Policy

	// received says that the body has been read to its end.
	received bool
	request  *prompt.Request
	// upstreams are those that serve the model, in the order in which to try them.
	upstreams []upstream.Upstream
	inputs    []callout.Input
	screening callout.Screening
}

// patience is how long a client may take to send a body, or to read one write.
const patience = time.Minute

// admit checks the key, and reads draftgate's own headers.
func (c *call) admit() (err error) {
	if c.token = access.Token(c.r); c.token == "" && c.dialect == dialect.Gemini {
		c.token = c.r.URL.Query().Get("key")
	}
	if c.caller, err = c.Keys.Identify(c.token, time.Now()); err != nil {
		return err
	}
	if !c.caller.Has(access.Relay) {
		return domain.Errorf(domain.CodeForbidden, "the key %s lacks a role for the gateway; it needs %s or %s", c.caller.Name, access.Relay, access.Admin)
	}
	h := c.r.Header
	c.fields = event.Open{
		Policy: h.Get("Draftgate-Policy"), Session: h.Get("Draftgate-Session"), Principal: h.Get("Draftgate-Principal"),
		PromptVersion: h.Get("Draftgate-Prompt-Version"), Operation: h.Get("Draftgate-Operation"), Parent: h.Get("Draftgate-Parent"),
	}
	f := &c.fields
	f.Trace(h.Get("Traceparent"))
	if !utf8.ValidString(f.Session + " " + f.Principal + " " + f.PromptVersion + " " + f.Operation) {
		return domain.Errorf(domain.CodeInvalid, "a Draftgate header is not valid UTF-8")
	}
	if f.Policy, err = c.caller.PolicyFor(f.Policy); err != nil {
		return err
	}
	if c.policy, err = c.Policies.In(c.caller.Workspace, f.Policy); err != nil {
		return err
	}
	id, err := uuid.NewV7()
	c.key = domain.Key{Workspace: c.caller.Workspace, ID: id.String()}
	return cmp.Or(err, f.Check())
}

// read takes in the request's body.
func (c *call) read() error {
	if err := c.Engine.Busy(); err != nil {
		return err
	}
	control := http.NewResponseController(c.w)
	if err := control.SetReadDeadline(time.Now().Add(5 * patience)); err != nil {
		return err
	}
	body := http.MaxBytesReader(c.w, c.r.Body, int64(c.Limits.Request))
	switch encoding := strings.ToLower(c.r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip":
		plain, err := gzip.NewReader(body)
		if err != nil {
			return domain.Errorf(domain.CodeInvalid, "the body is not gzip, as its Content-Encoding says")
		}
		body = plain
	default:
		return domain.Errorf(domain.CodeInvalid, "the Content-Encoding %.32q is not supported; send gzip or none", encoding)
	}
	data, err := httpio.ReadBody(c.w, body, c.r.ContentLength, c.Engine.Bodies.Share(c.r.Context()), c.Limits.Request, "request")
	if err != nil {
		return err
	}
	c.received = true
	if c.request, err = prompt.Parse(c.dialect, data); err != nil {
		return err
	}
	if c.dialect != dialect.Gemini {
		c.model = c.request.Model()
	}
	return control.SetReadDeadline(time.Time{})
}

// api is the protocol that upstreams must speak.
func (c *call) api() upstream.API {
	switch c.dialect {
	case dialect.Anthropic:
		return upstream.Anthropic
	case dialect.Gemini:
		return upstream.Gemini
	}
	return upstream.OpenAI
}

// route finds the upstreams.
func (c *call) route() error {
	// The path goes upstream, where such a segment would lead to another route.
	if inPath := c.r.PathValue("model"); slices.ContainsFunc(strings.FieldsFunc(inPath, isSlash), isDots) ||
		c.dialect == dialect.Gemini && strings.ContainsFunc(inPath, isSlash) {
		return domain.Errorf(domain.CodeInvalid, "the path does not name a model")
	}
	for _, u := range c.Upstreams() {
		if u.API == c.api() && (c.model == "" || u.Serves(c.model)) {
			c.upstreams = append(c.upstreams, u)
		}
	}
	if len(c.upstreams) == 0 {
		return domain.Errorf(domain.CodeNotFound, "no upstream of the API %s serves the model %.128q; add one under upstreams, or set the provider's key variable", c.api(), c.model)
	}
	return nil
}

func isSlash(r rune) bool        { return r == '/' || r == '\\' }
func isDots(segment string) bool { return strings.Trim(segment, ".") == "" }

// screen holds the request to the input rules, and masks it.
func (c *call) screen() (err error) {
	texts := c.request.Texts()
	if texts.Unreadable != "" && c.policy.Enforces(guard.Input) {
		return domain.Errorf(domain.CodeInvalid, "the request has %s, which the input rules of the policy %q cannot inspect", texts.Unreadable, c.policy.Name)
	}
	if c.screening, err = c.Engine.Screen(c.r.Context(), c.key, c.fields, texts.Inputs); err != nil {
		return err
	}
	texts.Apply()
	c.inputs = texts.Inputs
	c.request.Unseal(func(sealed string) (string, string, bool) { return c.sealer.open(c.key.Workspace, sealed) })
	return nil
}
