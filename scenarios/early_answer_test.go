package scenarios_test

import (
	"strings"
	"testing"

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
		reply := sendThenRead(t, s, "/v1/generations/"+id+c.route, strings.Repeat(c.body, 300), c.chunked)
		if got := reply.Get(c.field).Str; got != c.want {
			t.Errorf("%s: %s is %q", id, c.field, got)
		}
	}
}
