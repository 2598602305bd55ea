// Package gateway serves the model providers' own APIs in front of them. Each call
// is a generation: its text flows as the guard releases it, and its tool calls and
// its ending wait for the commit.
//
// Package prompt reads requests, and package reply rewrites responses. This one
// has the HTTP on both sides, the keys and the quota.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/reply"
	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/policy"
)

// Config is what a Gateway needs.
type Config struct {
	Engine  *engine.Engine
	Charges Charges
	Keys    *access.Keys
	// Upstreams gives those in force. A request keeps the ones that it began with.
	Upstreams func() []upstream.Upstream
	Policies  policy.Source
	Limits    domain.Limits
	// Secret seals masked thinking. It must outlive a restart, or conversations break.
	Secret string
	// Heartbeat is the longest silence on a stream.
	Heartbeat time.Duration
	Log       *slog.Logger
}

// Gateway relays requests to upstreams.
type Gateway struct {
	Config
	transport *http.Transport
	sealer    sealer
	accounts  sync.Map // of *account, by payer

	// life ends at Interrupt, and waiting, for decisions, soon after Close.
	life, waiting          context.Context
	interrupt, stopWaiting context.CancelFunc
	// running is held by each request under way.
	running sync.RWMutex
}

// New returns a gateway. The caller must Close it.
func New(cfg Config) (*Gateway, error) {
	g := &Gateway{Config: cfg, transport: newTransport()}
	var err error
	if g.sealer, err = newSealer(cfg.Secret); err != nil {
		return nil, err
	}
	g.waiting, g.stopWaiting = context.WithCancel(context.Background())
	g.life, g.interrupt = context.WithCancel(context.Background())
	return g, nil
}

// Interrupt drops every upstream connection. The generations end as interrupted,
// and their clients are told.
func (g *Gateway) Interrupt() { g.interrupt() }

// Close is Interrupt, and waits for the requests under way.
func (g *Gateway) Close() {
	g.interrupt()
	time.AfterFunc(2*time.Second, g.stopWaiting) // a checker may take minutes
	g.running.Lock()
	defer g.running.Unlock()
	g.transport.CloseIdleConnections()
}

type route struct {
	pattern string
	// dialect is empty where two APIs share a path.
	dialect dialect.Name
	handle  func(*call) error
}

var routes = []route{
	{"POST /v1/chat/completions", dialect.OpenAIChat, (*call).generate},
	{"POST /v1/responses", dialect.OpenAIResponses, (*call).generate},
	{"POST /v1/responses/input_tokens", dialect.OpenAIResponses, (*call).count},
	{"POST /v1/embeddings", dialect.OpenAIChat, (*call).embed},
	{"POST /v1/messages", dialect.Anthropic, (*call).generate},
	{"POST /v1/messages/count_tokens", dialect.Anthropic, (*call).count},
	{"GET /v1/models", "", (*call).models},
	{"GET /v1/models/{model...}", "", (*call).models},
	{"POST /v1/models/{model}", dialect.Gemini, (*call).method},
	{"POST /v1beta/models/{model}", dialect.Gemini, (*call).method},
	{"GET /v1beta/models", dialect.Gemini, (*call).models},
	{"GET /v1beta/models/{model}", dialect.Gemini, (*call).models},
}

// Routes lists every method and path, as http.ServeMux writes them.
func Routes() (patterns []string) {
	for _, r := range routes {
		patterns = append(patterns, r.pattern)
	}
	return patterns
}

// Mount adds the gateway's routes.
func (g *Gateway) Mount(mux *http.ServeMux) {
	for _, route := range routes {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			g.running.RLock()
			defer g.running.RUnlock()
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-store")
			c := &call{Gateway: g, w: w, r: r, dialect: cmp.Or(route.dialect, sniff(r)), model: r.PathValue("model")}
			err := c.admit()
			if err == nil {
				err = route.handle(c)
			}
			if err != nil {
				c.refuse(err)
			}
		})
	}
}

// sniff tells whose SDK asks for a path that several APIs have.
func sniff(r *http.Request) dialect.Name {
	switch {
	case r.Header.Get("Anthropic-Version") != "":
		return dialect.Anthropic
	case r.Header.Get("X-Goog-Api-Key") != "" || r.URL.Query().Has("key"):
		return dialect.Gemini
	}
	return dialect.OpenAIChat
}

// method serves Gemini, whose paths end in MODEL:METHOD.
func (c *call) method() error {
	var method string
	if i := strings.LastIndexByte(c.model, ':'); i > 0 {
		c.model, method = c.model[:i], c.model[i+1:]
	}
	switch method {
	case "generateContent", "streamGenerateContent":
		c.streamed = method == "streamGenerateContent"
		return c.generate()
	case "countTokens":
		return c.count()
	case "embedContent", "batchEmbedContents":
		return c.embed()
	}
	return domain.Errorf(domain.CodeNotFound, "the gateway has no method %.64q", method)
}

// explain says what the client is told of an error.
func (c *call) explain(err error) *reply.Problem {
	if p, ok := errors.AsType[*reply.Problem](err); ok {
		return p
	}
	public := domain.Public(err)
	if public.Code == domain.CodeInternal && c.r.Context().Err() == nil {
		c.Log.Error("a request failed", "route", c.r.Pattern, "error", err)
	}
	p := &reply.Problem{Status: httpio.Status(public.Code), Code: string(public.Code), Message: public.Message}
	if public.Code == domain.CodeOverloaded || public.Code == domain.CodeUnavailable {
		p.Retry, p.Wait = true, time.Second
	}
	return p
}

func (c *call) refuse(err error) {
	if !c.received {
		defer httpio.DiscardBody(c.w, c.r)()
	}
	p, header := c.explain(err), c.w.Header()
	header.Set("X-Should-Retry", strconv.FormatBool(p.Retry))
	if p.Wait > 0 {
		header.Del("Retry-After-Ms")
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(p.Wait.Seconds()))))
	}
	if p.Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	c.respond(p.Status, p.Body(c.dialect))
}

func (c *call) respond(status int, body []byte) {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(patience)) // fails only if the client has gone
	c.w.WriteHeader(status)
	_, _ = c.w.Write(body) // likewise
}
