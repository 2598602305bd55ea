package access_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/rig"
)

const maskPlum = "guardrails:\n  - {name: fruit, type: keyword, keywords: [plum], action: mask, mask_with: X}\n"

func TestKeysAndPoliciesSurviveARebuild(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	root := admin(s)
	root.want(t, 200, "PUT /v1/policies/fruit", yaml(maskPlum), "Draftgate-Actor: ann")
	kept, gone := root.key(t, "kept", "producer", `"quota":{"tokens":5,"per":"1h"},`), root.key(t, "gone", "producer", "")
	root.want(t, 200, "PATCH /v1/keys/kept", `{"policy":"fruit"}`)
	root.want(t, 200, "DELETE /v1/keys/gone", "")
	root.want(t, 200, "DELETE /v1/keys/gone", "")

	rig.Check(t, s.Stop())
	must(node.Rebuild(t.Context(), s.Data, slog.New(slog.DiscardHandler)))(t)
	rig.Check(t, s.Start())

	gone.want(t, 401, "GET /v1/me", "")
	equal(t, kept.want(t, 201, "POST /v1/generations", ""), "policy", "fruit")
	keys := root.want(t, 200, "GET /v1/keys", "")
	equal(t, keys, "keys.#.[name,source,policy,quota.tokens]", `[["admin","config",""],["gone","api",""],["kept","api","fruit",5]]`)
	equal(t, keys, `keys.#(revoked_at>"2")#.name`, `["gone"]`)
	equal(t, root.want(t, 200, "GET /v1/policies/fruit", ""), "versions.#.[key,actor]", `[["admin","ann"]]`)
	if records := root.want(t, 200, "GET /v1/ledger", "").Body; strings.Contains(records+keys.Body+s.Log(), kept.token) {
		t.Error("a token is kept or shown")
	}
}

func TestAPinnedKeyOpensWithAnEvent(t *testing.T) {
	t.Parallel()
	root := admin(rig.Node(t, ""))
	root.want(t, 200, "PUT /v1/policies/fruit", yaml(maskPlum))
	pinned := root.key(t, "pinned", "producer", `"policy":"fruit",`)
	equal(t, pinned.answer(t, "g1", "{}", "a plum"), "result.text", "a X")
	pinned.want(t, 403, "POST /v1/generations/g2/events", rig.Open(`{"policy":"default"}`))
}

func TestTheGatewayKnowsSavedPolicies(t *testing.T) {
	t.Parallel()
	root := admin(rig.Node(t, "upstreams: [{api: openai, url: 'http://127.0.0.1:1'}]"))
	root.want(t, 200, "PUT /v1/policies/fruit", yaml("guardrails: [{name: fruit, type: keyword, keywords: [plum], action: block}]"))
	relay := root.key(t, "web", "relay", `"policy":"fruit",`)
	says(t, relay.want(t, 400, "POST /v1/chat/completions", `{"model":"m","messages":[{"role":"user","content":"plum"}]}`), "guardrail")
}

func TestRefusedKeyChanges(t *testing.T) {
	t.Parallel()
	root := admin(rig.Node(t, ""))
	root.key(t, "old", "viewer", "")
	root.want(t, 200, "DELETE /v1/keys/old", "")
	for body, status := range map[string]int{
		`{"name":"old","roles":["viewer"]}`: 409, `{"name":"admin","roles":["viewer"]}`: 400, `{"name":"a.b","roles":["viewer"]}`: 400,
		`{"name":"k"}`: 400, `{"name":"k","roles":["boss"]}`: 400, `{"name":"k","roles":["viewer"],"policy":"none"}`: 400,
		`{"name":"k","roles":["viewer"],"workspace":"*"}`: 400, `{"name":"k","roles":["viewer"],"quota":{"tokens":5}}`: 400,
		`{"name":"k","roles":["viewer"],"quota":{}}`: 400, `{"name":"k","roles":["viewer"],"token":"mine"}`: 400,
	} {
		root.want(t, status, "POST /v1/keys", body)
	}
	root.want(t, 409, "DELETE /v1/keys/admin", "")
	root.want(t, 404, "DELETE /v1/keys/k", "")
	root.want(t, 409, "PATCH /v1/keys/old", `{"policy":"default"}`)
	pinned := root.key(t, "pinned", "admin", `"policy":"default",`)
	root.want(t, 400, "PATCH /v1/keys/pinned", `{}`)
	pinned.want(t, 403, "PATCH /v1/keys/pinned", `{"policy":""}`)
	equal(t, root.want(t, 200, "PATCH /v1/keys/pinned", `{"policy":null}`), "policy", "")
}

func TestSavingAPolicy(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "policies: {fixed: {schema: {maximum: 123456789012345678901234567890}}, plain: {show_reasoning: true}}")
	dev := admin(s).key(t, "dev", "developer", "")
	equal(t, dev.want(t, 400, "PUT /v1/policies/p", yaml("\ufeffshow_reasoning: true\r\nguardrials: []\r\n")), "error.line", "2")
	dev.want(t, 404, "GET /v1/policies/p", "")
	dev.want(t, 409, "PUT /v1/policies/fixed", yaml(""))
	says(t, dev.want(t, 200, "GET /v1/policies/fixed", "").Get("yaml"), "123456789012345678901234567890")
	equal(t, dev.want(t, 200, "GET /v1/policies/plain", ""), "yaml", "show_reasoning: true\n")

	admin(s).want(t, 201, "POST /v1/generations", `{"id":"early"}`)
	base := `{"base":"` + dev.want(t, 200, "GET /v1/policies/default", "").Get("version").Str + `",`
	dev.want(t, 200, "PUT /v1/policies/default", base+yaml(maskPlum)[1:])
	dev.want(t, 409, "PUT /v1/policies/default", base+yaml("")[1:])
	equal(t, dev.want(t, 200, "POST /v1/guardrails/test", `{"text":"plum"}`), "text", "X")
	equal(t, admin(s).answer(t, "late", "{}", "plum"), "result.text", "X")

	// An open generation keeps its version, also over a restart.
	admin(s).want(t, 201, "POST /v1/generations", `{"id":"between"}`)
	equal(t, dev.want(t, 200, "PUT /v1/policies/default", yaml("# nothing")), "versions.#", "2")
	rig.Check(t, s.Restart())
	for id, text := range map[string]string{"early": "plum", "between": "X"} {
		equal(t, admin(s).answer(t, id, "{}", "plum"), "result.text", text)
	}
}

func TestOnlyTheOwnAdminSavesAPolicyThatCallsOut(t *testing.T) {
	t.Setenv("HOOK", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
	root := admin(rig.Node(t, ""))
	others := []holder{root.key(t, "dev", "developer", ""), root.key(t, "deputy", "admin", "")}
	for _, text := range []string{
		"tools: {pay: {run: {url: 'http://127.0.0.1:1', secret_env: HOOK}}}",
		"guardrails: [{name: x, type: external, url: 'http://127.0.0.1:1', secret_env: HOOK}]",
	} {
		unset := yaml(strings.Replace(text, "HOOK", "NOT_SET", 1))
		says(t, root.want(t, 400, "PUT /v1/policies/p", unset), "NOT_SET")
		root.want(t, 200, "PUT /v1/policies/p", yaml(text))
		for _, h := range others {
			h.want(t, 403, "PUT /v1/policies/q", yaml(text))
			h.want(t, 403, "PUT /v1/policies/q", unset)
			h.want(t, 403, "PUT /v1/policies/p", yaml(""))
		}
	}
}

func TestWorkspacesSeeNothingOfEachOther(t *testing.T) {
	t.Setenv("HOOK", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
	s := rig.Node(t, "policies: {pay: {guardrails: [{preset: pii_shield}], tools: {pay: {run: {url: 'http://127.0.0.1:1', secret_env: HOOK}}}}}")
	a, b := admin(s).key(t, "boss", "admin", `"workspace":"a",`), admin(s).key(t, "boss", "admin", `"workspace":"b",`)
	a.key(t, "hush", "viewer", "")
	a.want(t, 200, "PUT /v1/policies/hush", yaml(""))
	view := a.want(t, 200, "POST /v1/generations/hush/events", rig.Lines(
		rig.Open(`{"policy":"pay","session":"s"}`), rig.Delta(1, "ann@example.org"),
		`{"seq":2,"type":"delta","item":"c","kind":"tool_call","call_id":"c","name":"pay","text":"{}"}`, `{"seq":3,"type":"end","status":"completed"}`))
	action := "/v1/actions/" + view.Get("actions.0.id").Str
	a.want(t, 200, "GET "+action, "")

	for _, list := range []string{"generations", "generations?session=s", "committed", "matches", "actions", "actions?generation=hush", "policies", "keys"} {
		says(t, a.want(t, 200, "GET /v1/"+list, ""), "hush")
		if reply := b.want(t, 200, "GET /v1/"+list, ""); strings.Contains(reply.Body, "hush") {
			t.Errorf("%s shows %v", list, reply)
		}
	}
	for _, route := range []string{
		"GET /v1/generations/hush", "GET /v1/generations/hush/draft", "GET /v1/generations/hush/history", "GET /v1/generations/hush/records",
		"POST /v1/generations/hush/cancel", "GET " + action, "POST " + action + "/deny", "GET /v1/policies/hush",
		"DELETE /v1/keys/hush", "DELETE /v1/keys/hush?workspace=a", "DELETE /v1/keys/admin",
	} {
		b.want(t, 404, route, "")
	}
	b.view(t, `{"generation":"hush"}`).want(t, 404, "GET /v1/generations/hush/draft", "")
	b.want(t, 400, "POST /v1/generations", `{"policy":"hush"}`)
	b.want(t, 403, "POST /v1/keys", `{"name":"hush","roles":["admin"],"workspace":"a"}`)
	b.key(t, "hush", "viewer", "")
	admin(s).want(t, 409, "DELETE /v1/keys/hush", "")
	admin(s).want(t, 200, "DELETE /v1/keys/hush?workspace=a", "")
}

func TestWhatAViewTokenShows(t *testing.T) {
	t.Parallel()
	root := admin(rig.Node(t, ""))
	root.answer(t, "mine", `{"session":"s/1","metadata":{"k":"private"}}`, "Hello")
	root.answer(t, "other", `{"session":"s2"}`, "Hello")
	session := root.view(t, `{"session":"s/1"}`)
	says(t, session.want(t, 200, "GET /v1/generations/mine/draft", ""), "Hello")
	session.want(t, 204, "GET /v1/sessions/s%2F1/draft", "")
	if reply := session.want(t, 200, "POST /v1/generations/mine/cancel", ""); strings.Contains(reply.Body, "private") {
		t.Errorf("got %v", reply)
	}
	for _, route := range []string{"GET /v1/generations/other/draft", "GET /v1/generations/none/draft", "POST /v1/generations/other/cancel", "GET /v1/sessions/s2/draft"} {
		session.want(t, 403, route, "")
	}
	root.view(t, `{"generation":"mine"}`).want(t, 403, "GET /v1/sessions/s%2F1/draft", "")
	for _, body := range []string{`{}`, `{"generation":"g","session":"s"}`, `{"generation":"*"}`, `{"session":"s","ttl":"2d"}`, `{"session":"s","ttl":"0s"}`} {
		root.want(t, 400, "POST /v1/view-tokens", body)
	}
}

func TestATenantReadsNoEndpoints(t *testing.T) {
	t.Setenv("PRIVATE_SECRET", "whsec_"+strings.Repeat("A", 32))
	root := admin(rig.Node(t, `
policies:
  shared:
    guardrails: [{name: ask, type: external, url: "http://127.0.0.1:1/private", secret_env: PRIVATE_SECRET}]
    tools:
      pay: {approval: "args.n > 7", run: {url: "http://127.0.0.1:1/private", secret_env: PRIVATE_SECRET,
            status_url: "http://127.0.0.1:1/private/{key}", compensate_url: "http://127.0.0.1:1/private"}}`))
	tenant := root.key(t, "boss", "admin", `"workspace":"acme",`)
	tenant.want(t, 201, "POST /v1/generations", `{"id":"g1","policy":"shared"}`)
	says(t, tenant.want(t, 200, "GET /v1/policies/shared", "").Get("yaml").Str, "args.n > 7")
	for _, path := range []string{"/v1/policies/shared", "/v1/audit/export", "/v1/generations/g1/records"} {
		if body := strings.ToLower(tenant.want(t, 200, "GET "+path, "").Body); strings.Contains(body, "private") {
			t.Errorf("%s shows an endpoint: %s", path, body)
		}
	}
	if text := root.want(t, 200, "GET /v1/policies/shared", "").Get("yaml").Str; strings.Count(strings.ToLower(text), "private") != 6 {
		t.Errorf("the server's own workspace lacks an endpoint: %s", text)
	}
}

func TestCancellingShowsNoMoreThanReading(t *testing.T) {
	t.Parallel()
	root := admin(rig.Node(t, ""))
	root.answer(t, "g1", `{"metadata":{"k":"private"}}`, "Hello")
	equal(t, root.key(t, "backend", "producer", "").want(t, 200, "POST /v1/generations/g1/cancel", ""), "metadata.k", "private")
	reply := root.key(t, "screen", "viewer", "").want(t, 200, "POST /v1/generations/g1/cancel", "")
	equal(t, reply, "state", "committed")
	equal(t, reply, "metadata", "")
	equal(t, reply, "result", "")
}
