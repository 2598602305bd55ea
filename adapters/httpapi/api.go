// Package httpapi serves draftgate's own HTTP API. The table in routes.go names each
// route's handler and who may call it; the handlers are in a file for each topic.
package httpapi

import (
	"context"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/backup"
	"github.com/draftgate/draftgate/adapters/catalog"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/engine/admission"
	"github.com/draftgate/draftgate/domain/engine/erasure"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/projections/results"
)

// API is what the routes need.
type API struct {
	Engine  *engine.Engine
	Eraser  *erasure.Eraser
	Drafts  *drafts.Hub
	Results *results.Store
	Ledger  results.Source
	Keys    *access.Keys
	Metrics http.Handler
	// Schemas has the documents served under /schemas/.
	Schemas  fs.FS
	Limits   domain.Limits
	Policies policy.Source
	Catalog  *catalog.Catalog
	// Origins returns the web origins that may call, as they are now.
	Origins func() []string
	// DialNATS connects to the embedded server. It is nil if there is none.
	DialNATS func() (net.Conn, error)
	// Reload reads the configuration again, and names the changes that need a restart.
	Reload func(context.Context) (needRestart []string, err error)
	// BackUpSecrets and BackUpDrafts add what the ledger does not hold to a backup.
	BackUpSecrets func(*backup.Writer) error
	BackUpDrafts  func(context.Context, *backup.Writer) error
	// Restores tell the feed's cursors from those of a history that was lost.
	Restores ledger.Restores
	// Resumed counts a viewer who resumes a draft.
	Resumed func()
	// Healthy, if set, fails when only a restart will help.
	Healthy func() error
	// Heartbeat is the longest silence on a draft stream.
	Heartbeat time.Duration
	// Serving ends when shutdown begins, and with it every request that only waits.
	Serving context.Context
	Log     *slog.Logger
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
	key   domain.Key
	share *admission.Share
	// waited says that the request is one that may have waited long.
	waited bool
}

func (a *API) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		c := &call{w: w, r: r, share: a.Engine.Bodies.Share(r.Context())}
		err := a.admit(c, route)
		if err == nil {
			err = route.handle(a, c)
		}
		if err != nil {
			a.refuse(c, err)
		}
	}
}

// patient returns the context of a request that may wait long, which also ends
// at shutdown.
func (a *API) patient(c *call) (context.Context, context.CancelFunc) {
	c.waited = true
	ctx, cancel := context.WithCancel(c.r.Context())
	stop := context.AfterFunc(a.Serving, cancel)
	return ctx, func() { stop(); cancel() }
}

// longPoll answers with what get finds, which may take as long as ?wait= allows.
func (a *API) longPoll(c *call, get func(ctx context.Context, wait time.Duration) (any, error)) error {
	p := c.params()
	wait := p.wait()
	if p.err != nil {
		return p.err
	}
	ctx, done := a.patient(c)
	defer done()
	found, err := get(ctx, wait)
	return c.respondWith(http.StatusOK, found, err)
}
