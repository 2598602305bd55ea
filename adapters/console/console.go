// Package console serves the web console: static files that call the public HTTP
// API with a key, as any other client does.
package console

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
)

//go:embed static
var embedded embed.FS

// contentPolicy allows this server's own files and nothing inline. With no Trusted
// Types policy allowed, no string can become markup or script.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Mount adds the console under /console. routes has the roles, beside admin, that
// may use each route of the API; the console shows only what a key may use.
func Mount(mux *http.ServeMux, routes map[string][]access.Role, signIn *SignIn) error {
	files, err := fs.Sub(embedded, "static")
	if err != nil {
		return err
	}
	MountSite(mux, "/console", files)
	t := newTables(routes)
	mux.HandleFunc("GET /console/tables.json", func(w http.ResponseWriter, _ *http.Request) { Respond(w, http.StatusOK, t) })
	mux.Handle("POST /console/sign-in", signIn)
	return nil
}

// MountSite serves index.html at path and the other files below it, under the
// console's content security policy.
func MountSite(mux *http.ServeMux, path string, files fs.FS) {
	serve := func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		name := r.PathValue("file")
		if name == "" {
			name = "index.html"
		}
		if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		http.ServeFileFS(w, r, files, name)
	}
	mux.HandleFunc("GET "+path, serve)
	mux.HandleFunc("GET "+path+"/{file...}", serve)
}

// Respond answers a page's request with JSON.
func Respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body) // the client has gone
}

// Refuse answers with an error in the API's shape.
func Refuse(w http.ResponseWriter, status int, code domain.Code, message string) {
	Respond(w, status, map[string]domain.Error{"error": {Code: code, Message: message}})
}

// tables are the server's own definitions, so that the pages repeat none of them.
type tables struct {
	// Path has the states on the way to a result, and Endings the others.
	Path    []generation.Phase       `json:"path"`
	Endings []generation.Phase       `json:"endings"`
	Rules   []rule                   `json:"rules"`
	Roles   []access.Role            `json:"roles"`
	Routes  map[string][]access.Role `json:"routes"`
}

type rule struct {
	From []generation.Phase `json:"from"`
	To   generation.Phase   `json:"to"`
	When string             `json:"when"`
}

func newTables(routes map[string][]access.Role) tables {
	t := tables{Roles: access.Roles, Routes: routes}
	for _, p := range generation.Phases() {
		if p.Decided() && !p.HasResult() {
			t.Endings = append(t.Endings, p)
		} else {
			t.Path = append(t.Path, p)
		}
	}
	for _, r := range generation.Table {
		t.Rules = append(t.Rules, rule{r.From, r.To, r.When})
	}
	return t
}
