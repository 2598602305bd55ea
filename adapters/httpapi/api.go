// Package httpapi serves draftgate's own HTTP API.
package httpapi

import (
	"cmp"
	"context"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/projections/results"
)

// API is what the routes need.
type API struct {
	Engine  *engine.Engine
	Drafts  *drafts.Hub
	Results *results.Store
	Ledger  results.Source
	Keys    *access.Keys
	Metrics http.Handler
	// Schemas has the documents served under /schemas/.
	Schemas  fs.FS
	Limits   domain.Limits
	Policies policy.Set
	// Heartbeat is the longest silence on a draft stream.
	Heartbeat time.Duration
	// Serving ends when shutdown begins, and with it every request that only waits.
	Serving context.Context
	Log     *slog.Logger
}

// who says which callers may use a route: an admin, and those named here.
type who struct {
	roles []access.Role
	// anyone needs no key, and viewToken admits one for the generation in the path.
	anyone, viewToken bool
}

func roles(roles ...access.Role) who { return who{roles: roles} }

var (
	anyone    = who{anyone: true}
	producers = roles(access.Producer)
	approvers = roles(access.Approver)
	editors   = roles(access.Producer, access.Approver)
	readers   = roles(access.Producer, access.Consumer, access.Approver, access.Auditor, access.Developer)
	watchers  = who{roles: append([]access.Role{access.Viewer}, readers.roles...), viewToken: true}
	stoppers  = who{roles: []access.Role{access.Producer, access.Viewer, access.Approver}, viewToken: true}
)

type route struct {
	pattern string
	who     who
	handle  func(*API, *call) error
}

var routes = slices.Concat(guardRoutes, consoleRoutes, eraseRoutes, auditRoutes, []route{
	{"GET /healthz", anyone, (*API).health},
	{"GET /readyz", anyone, (*API).ready},
	{"GET /schemas/{name}", anyone, (*API).schema},
	{"GET /metrics", roles(access.Auditor, access.Developer), (*API).metrics},
	{"POST /v1/generations", producers, (*API).open},
	{"GET /v1/generations", readers, (*API).list},
	{"GET /v1/generations/{id}", readers, (*API).show},
	{"POST /v1/generations/{id}/events", producers, (*API).events},
	{"POST /v1/generations/{id}/stream", producers, (*API).stream},
	{"GET /v1/generations/{id}/draft", watchers, (*API).draft},
	{"POST /v1/generations/{id}/cancel", stoppers, (*API).cancel},
	{"GET /v1/generations/{id}/history", readers, (*API).history},
	{"GET /v1/generations/{id}/records", roles(access.Auditor), (*API).records},
	{"POST /v1/generations/{id}/versions", editors, (*API).revise},
	{"POST /v1/generations/{id}/retract", editors, (*API).retract},
	{"GET /v1/actions", readers, (*API).listActions},
	{"GET /v1/actions/{id}", readers, (*API).showAction},
	{"POST /v1/actions/{id}/approve", approvers, (*API).approve},
	{"POST /v1/actions/{id}/deny", approvers, (*API).deny},
	{"POST /v1/actions/{id}/resolve", approvers, (*API).resolve},
	{"POST /v1/actions/{id}/compensate", approvers, (*API).compensate},
	{"GET /v1/committed", roles(access.Consumer, access.Auditor), (*API).committed},
	{"GET /v1/ledger", roles(), (*API).ledger},
})

// Routes lists every method and path, as http.ServeMux writes them.
func Routes() (patterns []string) {
	for _, r := range routes {
		patterns = append(patterns, r.pattern)
	}
	return patterns
}

// Handler returns the handler of all routes.
func (a *API) Handler() *http.ServeMux {
	mux := http.NewServeMux()
	for _, r := range routes {
		mux.Handle(r.pattern, a.serve(r))
	}
	mux.Handle("/", a.serve(route{who: anyone, handle: func(_ *API, c *call) error {
		return domain.Errorf(domain.CodeNotFound, "there is no route %.16s %.200q", c.r.Method, c.r.URL.Path)
	}}))
	return mux
}

// call is one request, once it is let in.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	caller access.Caller
	// key is the generation in the path, if there is one.
	key domain.Key
}

func (a *API) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		c := &call{w: w, r: r}
		err := a.admit(c, route)
		if err == nil {
			err = route.handle(a, c)
		}
		if err != nil {
			a.refuse(c, err)
		}
	}
}

func (a *API) admit(c *call, route route) (err error) {
	if route.who.anyone {
		return nil
	}
	// URLs end up in logs and histories, so only a view token is good in one.
	inHeader := access.Token(c.r)
	if c.caller, err = a.Keys.Identify(cmp.Or(inHeader, c.r.URL.Query().Get("token")), time.Now()); err != nil {
		return err
	}
	c.key = domain.Key{Workspace: c.caller.Workspace, ID: c.r.PathValue("id")}
	switch viewing := c.caller.Viewing; {
	case viewing == "" && inHeader == "":
		return domain.Errorf(domain.CodeUnauthorized, "?token= takes only a view token; send a key in the Authorization header")
	case viewing != "" && (!route.who.viewToken || viewing != c.key.ID):
		return domain.Errorf(domain.CodeForbidden, "this view token is good only for watching and cancelling generation %s", viewing)
	case viewing == "" && !c.caller.Has(route.who.roles...):
		return domain.Errorf(domain.CodeForbidden, "the key %s lacks a role for this; it needs one of %v", c.caller.Name, append(slices.Clip(route.who.roles), access.Admin))
	case strings.Contains(route.pattern, "/generations/{id}"):
		return domain.CheckID("the id", c.key.ID)
	}
	return nil
}

// patient returns the context of a request that may wait long, which also ends
// at shutdown.
func (a *API) patient(c *call) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(c.r.Context())
	stop := context.AfterFunc(a.Serving, cancel)
	return ctx, func() { stop(); cancel() }
}
