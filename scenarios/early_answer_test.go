package scenarios_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// The bodies, and the view of the failed stream, are larger than the sockets' buffers.
func TestAClientThatSendsBeforeItReadsGetsAnEarlyAnswer(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "policies: {default: {mask_secrets: false}}")
	text := strings.Repeat("word ", 10_000)
	for id, c := range map[string]struct {
		route, body, field, want string
		chunked                  bool
	}{
		"stream":  {"/stream?dialect=openai-chat", rig.ChatDelta(text), "reason", "limit_exceeded", false},
		"chunked": {"/stream?dialect=openai-chat", rig.ChatDelta(text), "reason", "limit_exceeded", true},
		"events":  {"/events", text + "\n", "error.code", "malformed_event", false},
	} {
		s.Must(t, "POST", "/v1/generations", `{"id":"`+id+`"}`)
		req := must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/v1/generations/"+id+c.route, strings.NewReader(strings.Repeat(c.body, 300))))(t)
		req.Header.Set("Authorization", "Bearer "+s.Token)
		if c.chunked {
			req.ContentLength = -1
		}
		conn := must(net.Dial("tcp", req.URL.Host))(t)
		t.Cleanup(func() { _ = conn.Close() })
		rig.Check(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
		rig.Check(t, req.Write(conn))
		resp, err := http.ReadResponse(bufio.NewReader(conn), req)
		rig.Check(t, err)
		if got := gjson.GetBytes(must(io.ReadAll(resp.Body))(t), c.field).Str; got != c.want {
			t.Errorf("%s: %s is %q", id, c.field, got)
		}
		rig.Check(t, resp.Body.Close())
	}
}
