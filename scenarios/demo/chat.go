package demo

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/console"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/scenarios/bank"
)

//go:embed static
var embedded embed.FS

// Mount adds the chat page and its backend under /demo.
func (d *Demo) Mount(mux *http.ServeMux) {
	files, _ := fs.Sub(embedded, "static") // the name is valid
	console.MountSite(mux, "/demo", files)
	mux.Handle("GET /{$}", http.RedirectHandler("/demo", http.StatusFound))
	sameOrigin := http.NewCrossOriginProtection()
	for pattern, handle := range map[string]func(*http.Request) (any, error){
		"GET /demo/scenes":                         func(*http.Request) (any, error) { return scenes, nil },
		"POST /demo/scenes/{id}":                   d.ask,
		"GET /demo/actions/{id}":                   d.action,
		"POST /demo/actions/{id}/approve/{digest}": d.approve,
		"GET /demo/books":                          d.books,
	} {
		mux.Handle(pattern, sameOrigin.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, err := handle(r); err != nil {
				console.Refuse(w, http.StatusBadRequest, domain.CodeInvalid, err.Error())
			} else {
				console.Respond(w, http.StatusOK, body)
			}
		})))
	}
}

// ask puts a scene's question to the gateway, and returns what a browser needs to follow the answer.
func (d *Demo) ask(r *http.Request) (any, error) {
	s, known := findScene(func(s scene) bool { return s.ID == r.PathValue("id") })
	if !known {
		return nil, fmt.Errorf("there is no scene %.40q", r.PathValue("id"))
	}
	reply, err := d.send(d.life, r, http.MethodPost, "/v1/chat/completions", object{"model": "scripted", "stream": true, "messages": []message{{"user", s.Prompt}}}) //nolint:bodyclose // closed below
	if err != nil {
		return nil, err
	}
	go func() {
		// The browser reads the draft. This only keeps the connection open to the end.
		_, _ = io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
	}()
	id := reply.Header.Get("Draftgate-Generation")
	grant, err := d.call(r, http.MethodPost, "/v1/view-tokens", object{"generation": id, "ttl": "1h"})
	return object{"generation": id, "token": gjson.GetBytes(grant, "token").Str}, err
}

// action shows one of the demo's own actions: the page has no key, and the data folder may hold others.
func (d *Demo) action(r *http.Request) (any, error) {
	found, err := d.call(r, http.MethodGet, actionPath(r), nil)
	if err == nil && gjson.GetBytes(found, "policy").Str != "demo" {
		return nil, fmt.Errorf("the action %.80q is not the demo's", r.PathValue("id"))
	}
	return found, err
}

func (d *Demo) approve(r *http.Request) (any, error) {
	if _, err := d.action(r); err != nil {
		return nil, err
	}
	return d.call(r, http.MethodPost, actionPath(r)+"/approve", object{"digest": r.PathValue("digest")})
}

func actionPath(r *http.Request) string { return "/v1/actions/" + url.PathEscape(r.PathValue("id")) }

func (d *Demo) books(*http.Request) (any, error) {
	return object{"transfers": d.bank.Booked(bank.Transfers)}, nil
}

// call is send, and reads the answer.
func (d *Demo) call(r *http.Request, method, path string, body object) (jsontext.Value, error) {
	reply, err := d.send(r.Context(), r, method, path, body)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	return io.ReadAll(reply.Body)
}

// direct ignores any proxy in the environment.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// send calls draftgate with the demo's key, at the address on which r arrived.
func (d *Demo) send(ctx context.Context, r *http.Request, method, path string, body object) (*http.Response, error) {
	var data bytes.Buffer
	if body != nil {
		_ = json.MarshalWrite(&data, body) // plain values always encode
	}
	request, err := http.NewRequestWithContext(ctx, method, fmt.Sprint("http://", r.Context().Value(http.LocalAddrContextKey), path), &data)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + d.token}, "Content-Type": {"application/json"}, "Draftgate-Session": {"demo"}}
	reply, err := direct.Do(request)
	if err != nil || reply.StatusCode/100 == 2 {
		return reply, err
	}
	defer reply.Body.Close()
	refusal, _ := io.ReadAll(reply.Body) // the status says enough without it
	return nil, fmt.Errorf("draftgate answered %d: %s", reply.StatusCode, gjson.GetBytes(refusal, "error.message").Str)
}
