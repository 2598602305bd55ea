// Package mock is a model provider on loopback, which answers as it is told to.
package mock

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Key is the key that Config gives the gateway for a mock.
const Key = "upstream-key-0123456789"

// Response is what one request gets.
type Response struct {
	// Status is 200 unless set.
	Status int
	Header map[string]string
	Body   string
	// Stall keeps the response open after Body until Release, and then sends Rest.
	// With an empty Body, not even the headers go out before that.
	Stall bool
	Rest  string
	// Break drops the connection at the end.
	Break bool
}

// Request is one that has arrived.
type Request struct {
	Method string            `json:"method"`
	URL    string            `json:"url"`
	Header map[string]string `json:"header"`
	Body   string            `json:"-"`
}

// Upstream gives its responses in the order in which they were added.
type Upstream struct {
	*httptest.Server
	release chan struct{}

	mu        sync.Mutex
	responses []Response
	requests  []Request
	open      int
}

// Start starts an upstream. The caller must Close it.
func Start() *Upstream {
	u := &Upstream{release: make(chan struct{}, 1)}
	u.Server = httptest.NewServer(http.HandlerFunc(u.serve))
	return u
}

// Close drops its connections and stops it.
func (u *Upstream) Close() {
	u.CloseClientConnections()
	u.Server.Close()
}

// Config returns the YAML that makes mocks the upstreams of all APIs, in order.
// Since it names upstreams, no provider's key in the environment is used.
func Config(dir string, mocks ...*Upstream) (string, error) {
	file := filepath.Join(dir, "upstream.key")
	yaml := []byte("upstreams:\n")
	for i, u := range mocks {
		for _, api := range [][2]string{{"openai", "/v1"}, {"anthropic", ""}, {"gemini", ""}} {
			yaml = fmt.Appendf(yaml, "  - {name: %s%d, api: %[1]s, url: %[3]q, key_file: %q}\n", api[0], i+1, u.URL+api[1], file)
		}
	}
	return string(yaml), os.WriteFile(file, []byte(Key), 0o600)
}

// Add queues responses.
func (u *Upstream) Add(responses ...Response) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.responses = append(u.responses, responses...)
}

// Release lets one stalled response go on.
func (u *Upstream) Release() { u.release <- struct{}{} }

// Requests returns those that have arrived.
func (u *Upstream) Requests() []Request {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.requests)
}

// Open counts the requests that are neither answered nor dropped.
func (u *Upstream) Open() int {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.open
}

func (u *Upstream) next(r *http.Request) Response {
	body, _ := io.ReadAll(r.Body) // a short one fails the test that looks at it
	got := Request{r.Method, r.URL.String(), map[string]string{}, string(body)}
	for name, values := range r.Header {
		got.Header[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.requests, u.open = append(u.requests, got), u.open+1
	if len(u.responses) == 0 {
		return Response{Status: http.StatusTeapot, Body: `{"error":{"message":"the mock has no response left"}}`}
	}
	next := u.responses[0]
	u.responses = u.responses[1:]
	return next
}

func (u *Upstream) serve(w http.ResponseWriter, r *http.Request) {
	next := u.next(r)
	defer func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.open--
	}()
	if w.Header().Set("Content-Type", "text/event-stream"); strings.HasPrefix(next.Body, "{") {
		w.Header().Set("Content-Type", "application/json")
	}
	for name, value := range next.Header {
		w.Header().Set(name, value)
	}
	send := func(text string) {
		_, _ = io.WriteString(w, text) // the gateway may have hung up
		_ = http.NewResponseController(w).Flush()
	}
	if next.Body != "" || !next.Stall {
		w.WriteHeader(cmp.Or(next.Status, http.StatusOK))
		send(next.Body)
	}
	if next.Stall {
		select {
		case <-u.release:
			send(next.Rest)
		case <-r.Context().Done():
		}
	}
	if next.Break {
		panic(http.ErrAbortHandler)
	}
}
