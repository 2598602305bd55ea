package rig

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Get picks a value from the body by a gjson path, such as result.tool_calls.0.name.
func (r Reply) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// OK reports whether the status is a success.
func (r Reply) OK() bool { return r.Status/100 == 2 }

func (r Reply) String() string { return fmt.Sprintf("%d %.2000s", r.Status, r.Body) }

// Request sends a request with the admin key, and leaves the response unread. Each
// header is "Name: value"; one without a value is removed.
func (s *Server) Request(ctx context.Context, method, path string, body io.Reader, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.URL+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+s.Token)
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ":"); strings.TrimSpace(value) == "" {
			req.Header.Del(name)
		} else {
			req.Header.Set(name, strings.TrimSpace(value))
		}
	}
	return s.client.Do(req)
}

// Do is Request, and reads the response.
func (s *Server) Do(ctx context.Context, method, path string, body io.Reader, headers ...string) (Reply, error) {
	resp, err := s.Request(ctx, method, path, body, headers...)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return Reply{resp.StatusCode, resp.Header, string(data)}, err
}

// Try is Do within Patience. A status that is no success is not an error.
func (s *Server) Try(method, path, body string, headers ...string) (Reply, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	return s.Do(ctx, method, path, strings.NewReader(body), headers...)
}

// Call is Try, for a request that has to succeed.
func (s *Server) Call(method, path, body string, headers ...string) (Reply, error) {
	reply, err := s.Try(method, path, body, headers...)
	if err == nil && !reply.OK() {
		err = fmt.Errorf("%s %s: %v", method, path, reply)
	}
	return reply, err
}

// Must is Call, and ends the test on an error.
func (s *Server) Must(t testing.TB, method, path, body string, headers ...string) Reply {
	t.Helper()
	reply, err := s.Call(method, path, body, headers...)
	Check(t, err)
	return reply
}

// Await returns a generation's view once it is decided.
func (s *Server) Await(id string) (view Reply, err error) {
	err = Eventually(func() error {
		if view, err = s.Call("GET", "/v1/generations/"+id+"?wait=5s", ""); err == nil && !Decided(view.Get("state").Str) {
			err = fmt.Errorf("generation %s is not decided: %v", id, view)
		}
		return err
	})
	return view, err
}

// Decided reports whether a state lies at or past the decision.
func Decided(state string) bool {
	switch state {
	case "committed", "executed", "cancelled", "incomplete", "failed", "expired":
		return true
	}
	return false
}
