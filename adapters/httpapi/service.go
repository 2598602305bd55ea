package httpapi

import (
	"cmp"
	"io/fs"
	"net/http"
	"runtime"
	"runtime/pprof"

	"github.com/draftgate/draftgate/domain"
)

// health fails only where a restart is the cure, so that a supervisor makes one.
func (a *API) health(c *call) error {
	if a.Healthy != nil {
		if err := a.Healthy(); err != nil {
			return err
		}
	}
	return c.respond(http.StatusOK, map[string]string{"status": "ok"})
}

func (a *API) ready(c *call) error {
	if a.Serving.Err() != nil {
		return errShuttingDown
	}
	if err := cmp.Or(a.Engine.Ready(), a.Results.Ready()); err != nil {
		return domain.Errorf(domain.CodeUnavailable, "%v", err)
	}
	return c.respond(http.StatusOK, map[string]string{"status": "ready"})
}

var errShuttingDown = &domain.Error{Code: domain.CodeUnavailable, Message: "the server is shutting down"}

func (a *API) metrics(c *call) error {
	a.Metrics.ServeHTTP(c.w, c.r)
	return nil
}

func (a *API) schema(c *call) error {
	name := c.r.PathValue("name")
	if info, err := fs.Stat(a.Schemas, name); err != nil || info.IsDir() {
		names, _ := fs.Glob(a.Schemas, "*") // the pattern is valid
		return domain.Errorf(domain.CodeNotFound, "there is no schema %.80q; there are %v", name, names)
	}
	http.ServeFileFS(c.w, c.r, a.Schemas, name)
	return nil
}

// heap says which code holds the live memory. A profile has sizes and the names of
// functions, and nothing of what the memory holds.
func (a *API) heap(c *call) error {
	runtime.GC() // a profile is as old as the last collection
	c.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_ = pprof.Lookup("heap").WriteTo(callWriter{c}, 1) // fails only if the caller has left
	return nil
}
