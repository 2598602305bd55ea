package scenarios_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// dialDrafts returns a function that asks for a draft, always on the same connection.
func dialDrafts(t *testing.T, s *rig.Server) (net.Conn, func(path, proto string) *http.Response) {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	rig.Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	rig.Check(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
	replies := bufio.NewReader(conn)
	return conn, func(path, proto string) *http.Response {
		_, err := fmt.Fprintf(conn, "GET /v1/generations/%s %s\r\nHost: test\r\nAuthorization: Bearer %s\r\n\r\n", path, proto, s.Token)
		rig.Check(t, err)
		resp, err := http.ReadResponse(replies, nil)
		rig.Check(t, err)
		return resp
	}
}

func wantInBody(t *testing.T, resp *http.Response, want string) {
	t.Helper()
	if body, err := io.ReadAll(resp.Body); err != nil || !strings.Contains(string(body), want) {
		t.Fatalf("want %s, got %q and %v", want, body, err)
	}
}

func TestOneConnectionFollowsDraftAfterDraft(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	_, get := dialDrafts(t, s) //nolint:bodyclose // each caller of get closes its own
	for i, proto := range []string{"HTTP/1.1", "HTTP/1.1", "HTTP/1.1", "HTTP/1.0"} {
		id, events := fmt.Sprint("g", i), rig.Answer("{}", "Hello")
		s.Must(t, "POST", "/v1/generations/"+id+"/events", events[0])
		resp := get(id+"/draft", proto)
		defer resp.Body.Close()
		s.Must(t, "POST", "/v1/generations/"+id+"/events", rig.Lines(events[1:]...))
		wantInBody(t, resp, `"state":"committed"`)
	}
}

func TestAViewerWhoLeavesIsLetGo(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	s.Must(t, "POST", "/v1/generations", `{"id":"g1"}`)
	conn, get := dialDrafts(t, s) //nolint:bodyclose // each caller of get closes its own
	resp := get("g1/draft", "HTTP/1.1")
	defer resp.Body.Close()
	rig.Check(t, conn.(*net.TCPConn).CloseWrite())
	wantInBody(t, resp, `"state":"received"`)
	_, err := io.ReadAll(conn)
	rig.Check(t, err)
}

func TestAShutdownIsNoFinishToTheAISDK(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	s.Must(t, "POST", "/v1/generations", `{"id":"g1"}`)
	_, get := dialDrafts(t, s) //nolint:bodyclose // each caller of get closes its own
	resp := get("g1/draft?format=ai-sdk", "HTTP/1.1")
	defer resp.Body.Close()
	rig.Check(t, s.Stop())
	wantInBody(t, resp, `{"type":"error","errorText":"disconnected`)
}
