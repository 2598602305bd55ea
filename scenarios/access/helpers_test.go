package access_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/scenarios/rig"
)

const ledger = "DRAFTGATE_LEDGER"

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		rig.Check(t, err)
		return value
	}
}

// holder has a key or a view token.
type holder struct {
	s     *rig.Server
	token string
}

func admin(s *rig.Server) holder { return holder{s, s.Token} }

// key makes a key. fields is more JSON members, each followed by a comma.
func (h holder) key(t *testing.T, name, role, fields string) holder {
	t.Helper()
	body := fmt.Sprintf(`{%s"name":%q,"roles":[%q]}`, fields, name, role)
	return holder{h.s, h.want(t, 201, "POST /v1/keys", body).Get("token").Str}
}

func (h holder) view(t *testing.T, body string) holder {
	t.Helper()
	return holder{h.s, h.want(t, 200, "POST /v1/view-tokens", body).Get("token").Str}
}

func (h holder) header() string { return "Authorization: Bearer " + h.token }

func (h holder) try(t *testing.T, route, body string, headers ...string) rig.Reply {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	return must(h.s.Try(method, path, body, append(headers, h.header())...))(t)
}

func (h holder) want(t *testing.T, status int, route, body string, headers ...string) rig.Reply {
	t.Helper()
	reply := h.try(t, route, body, headers...)
	if reply.Status != status {
		t.Fatalf("%s %.200s: want %d, got %v", route, body, status, reply)
	}
	return reply
}

func (h holder) answer(t *testing.T, id, open, text string) rig.Reply {
	t.Helper()
	return h.want(t, 200, "POST /v1/generations/"+id+"/events", rig.Lines(rig.Answer(open, text)...))
}

func (h holder) connect(t *testing.T, opts ...nats.Option) *rig.NATS {
	t.Helper()
	inbox := h.want(t, 200, "GET /v1/me", "").Get("inbox").Str
	return must(h.s.Connect(append(opts, nats.Token(h.token), nats.CustomInboxPrefix(inbox))...))(t)
}

func equal(t *testing.T, reply rig.Reply, path, want string) {
	t.Helper()
	if got := reply.Get(path).String(); got != want {
		t.Errorf("%s is %s, want %s, in %v", path, got, want, reply)
	}
}

func says(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("want %q in %v", want, got)
	}
}

func yaml(text string) string { return `{"yaml":` + rig.Quote(text) + `}` }
