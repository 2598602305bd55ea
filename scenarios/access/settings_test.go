package access_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestReload(t *testing.T) {
	t.Setenv("OLD", "old-token")
	t.Setenv("NEW", "new-token")
	s := rig.Node(t, "keys: [{name: web, token_env: OLD, roles: [producer]}]")
	root, old, fresh := admin(s), holder{s, "old-token"}, holder{s, "new-token"}
	reload := func(status int, config string) rig.Reply {
		rig.Check(t, os.WriteFile(filepath.Join(s.Data, "..", "draftgate.yaml"), []byte(config), 0o600))
		return root.want(t, status, "POST /v1/reload", "")
	}
	old.want(t, 201, "POST /v1/generations", `{"id":"g1"}`)
	root.key(t, "made", "viewer", "")
	awaitEnd := old.hold(t)

	equal(t, reload(400, "\nkeys: 1"), "error.line", "2")
	says(t, reload(400, "keys: [{name: web, token_env: NOT_SET, roles: [producer]}]"), "NOT_SET")
	says(t, reload(400, "keys: [{name: made, token_env: NEW, roles: [producer]}]"), "rename")
	old.want(t, 200, "GET /v1/me", "")
	fresh.want(t, 401, "GET /v1/me", "")

	equal(t, reload(200, `
limits: {items: 7}
cors_origins: ["https://app.example"]
keys: [{name: web, token_env: NEW, roles: [producer]}]
policies: {default: {guardrails: [{name: fruit, type: keyword, keywords: [plum], action: mask, mask_with: X}]}}`), "restart_needed", `["limits"]`)
	awaitEnd()
	equal(t, fresh.answer(t, "g1", "{}", "plum"), "result.text", "plum")
	equal(t, fresh.answer(t, "g2", "{}", "plum"), "result.text", "X")
	root.want(t, 409, "PUT /v1/policies/default", yaml(""))
	says(t, fresh.want(t, 200, "GET /v1/me", "", "Origin: https://app.example").Header, "Access-Control-Allow-Origin")
}

func TestCORS(t *testing.T) {
	t.Parallel()
	nobody := holder{rig.Node(t, "cors_origins: ['https://App.example:443/']"), ""}
	for _, path := range []string{"/v1/generations", "/v1/chat/completions"} {
		const asks, ours, foreign = "Access-Control-Request-Method: POST", "Origin: https://app.example", "Origin: https://app.example.net"
		preflight := nobody.want(t, 204, "OPTIONS "+path, "", ours, asks, "Access-Control-Request-Headers: authorization")
		says(t, preflight.Header.Get("Access-Control-Allow-Headers"), "authorization")
		says(t, nobody.want(t, 403, "OPTIONS "+path, "", foreign, asks), "cors_origins")
		header := nobody.want(t, 401, "POST "+path, "", ours).Header
		says(t, header.Get("Access-Control-Allow-Origin"), "https://app.example")
		says(t, header.Get("Access-Control-Expose-Headers"), "Draftgate-Generation")
		if got := nobody.want(t, 401, "POST "+path, "", foreign).Header.Get("Access-Control-Allow-Origin"); got != "" {
			t.Errorf("a foreign origin was given %s", got)
		}
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "both.pem")
	settings := issue(t, file)
	s := rig.Node(t, "", func(o *node.Options) { o.TLSCert, o.TLSKey = file, file })
	admin(s).want(t, 400, "GET /healthz", "")

	client := &http.Client{Transport: &http.Transport{TLSClientConfig: settings}}
	defer client.CloseIdleConnections()
	resp, err := client.Get(strings.Replace(s.URL, "http", "https", 1) + "/readyz")
	rig.Check(t, err)
	if rig.Check(t, resp.Body.Close()); resp.StatusCode != http.StatusOK {
		t.Errorf("got %s", resp.Status)
	}
	_, err = s.Connect()
	says(t, err, "certificate")
	trust := nats.Secure(settings)
	rig.Check(t, must(s.Connect(trust))(t).Produce("g1", rig.Answer("{}", "Hello")...))
	browser := must(nats.Connect(strings.Replace(s.URL, "http", "wss", 1), nats.ProxyPath("/nats"), nats.Token(s.Token), trust))(t)
	defer browser.Close()
	says(t, string(must(browser.Request(rig.Subject("status", "g1"), nil, rig.Patience))(t).Data), `"g1"`)
}
