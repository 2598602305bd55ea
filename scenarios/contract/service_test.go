package contract

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/draftgate/draftgate/adapters/backup"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
	"github.com/draftgate/draftgate/schemas"
)

func (c *client) service() {
	c.call(200, "GET /healthz", "", "Authorization:")
	c.call(200, "GET /readyz", "", "Authorization:")
	c.call(200, "GET /metrics", "")
	c.call(200, "GET /debug/heap", "")
	c.call(404, "GET /schemas/nothing", "")
	for name := range c.files {
		if want, _ := schemas.Files.ReadFile(name); c.call(200, "GET /schemas/"+name, "", "Authorization:").Body != string(want) {
			c.Errorf("the server serves another %s", name)
		}
	}
	c.call(200, "POST /v1/reload", "")
	rig.Check(c, os.WriteFile(filepath.Join(filepath.Dir(c.server.Data), "draftgate.yaml"), []byte("misspelt: 1"), 0o600))
	c.call(400, "POST /v1/reload", "")
}

func (c *client) guardrails() {
	c.call(200, "POST /v1/guardrails/test", `{"policy":"rich","stage":"output","text":"Ask ann@example.org of acme.","chunk":8}`)
	c.call(200, "POST /v1/guardrails/test", `{"policy":{"mask_secrets":true},"tool":"transfer","text":"{}"}`)
	c.call(200, "POST /v1/guardrails/test", `{"policy_source":"mask_secrets: false","stage":"input","text":""}`)
	corpus := rig.Lines(`{"text":"ann@example.org","spans":[]}`, `{"text":"ann at home","spans":[{"entity":"email","start":0,"end":3}]}`)
	c.call(200, "POST /v1/guardrails/eval", `{"policy":"rich","corpus":`+rig.Quote(corpus)+`}`)
	c.call(200, "GET /v1/matches", "")
	c.call(200, "GET /v1/matches?policy=rich&rule=mail&entity=email&action=mask&stage=output&generation=full", "")
	c.call(400, "GET /v1/matches?stage=nothing", "")
}

func (c *client) access() {
	c.call(200, "PUT /v1/policies/saved", `{"yaml":"guardrails: [{preset: pii_shield}]"}`, actor)
	c.call(409, "PUT /v1/policies/saved", `{"yaml":"show_reasoning: true","base":"another"}`)
	c.call(400, "PUT /v1/policies/saved", `{"yaml":"misspelt: 1"}`)
	version := c.call(200, "GET /v1/policies/saved", "").Get("version").Str
	c.call(200, "PUT /v1/policies/saved", `{"yaml":"show_reasoning: true","base":"`+version+`"}`)
	c.call(200, "GET /v1/policies/pay", "")
	c.call(404, "GET /v1/policies/nothing", "")
	c.call(200, "GET /v1/policies", "")

	const key = `{"name":"web","workspace":"default","roles":["viewer","auditor"],"policy":"saved","quota":{"tokens":10,"per":"1d"}}`
	web := "Authorization: Bearer " + c.call(201, "POST /v1/keys", key, actor).Get("token").Str
	c.call(409, "POST /v1/keys", key)
	c.call(200, "GET /v1/me", "", web)
	c.call(403, "GET /v1/keys", "", web)
	c.call(200, "GET /v1/audit/export", "", web)
	c.call(200, "PATCH /v1/keys/web?workspace=default", `{"policy":"pay"}`)
	c.call(409, "PATCH /v1/keys/fixed", `{"policy":""}`)
	c.call(404, "PATCH /v1/keys/nothing", `{"policy":""}`)
	c.call(400, "DELETE /v1/keys/web", "", "Draftgate-Actor: \xff")
	c.call(200, "DELETE /v1/keys/web", "")
	c.call(409, "DELETE /v1/keys/fixed", "")
	c.call(404, "DELETE /v1/keys/nothing", "")
	c.call(200, "GET /v1/keys", "")
}

// gateway only touches each route: scenarios/gateway has the providers' own SDKs judge them.
func (c *client) gateway() {
	const (
		relay    = "Authorization: Bearer " + relayToken
		messages = `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"Hi"}]}`
		input    = `{"model":"m","input":"ann@example.org"}`
		contents = `{"contents":[{"role":"user","parts":[{"text":"Hi"}]}]}`
	)
	c.call(200, "POST /v1/chat/completions", `{"stream":true,`+messages[1:], relay, "Draftgate-Session: s", "Draftgate-Operation: o", "Draftgate-Parent: plain", "Draftgate-Prompt-Version: 1")
	c.call(400, "POST /v1/responses", `{"model":"m","input":"acme"}`, relay, "Draftgate-Policy: rich")
	for request, body := range map[string]string{
		"POST /v1/responses": input, "POST /v1/responses/input_tokens": input, "POST /v1/embeddings": input,
		"POST /v1/messages": messages, "POST /v1/messages/count_tokens": messages,
		"POST /v1beta/models/m:generateContent": contents, "POST /v1/models/m:countTokens": contents,
	} {
		c.call(200, request, body, relay, "Draftgate-Policy: rich", "Draftgate-Principal: ann")
	}
	for _, path := range []string{"/v1/models", "/v1/models/m", "/v1beta/models", "/v1beta/models/m"} {
		c.call(200, "GET "+path, "", relay)
	}

	// A relay key gets the outcomes of its own calls.
	c.bank.Next(bank.Transfers, bank.Fault{Status: 422, Body: `{"reason":"closed"}`})
	asked := c.call(200, "POST /v1/messages", strings.Replace(messages, `"m"`, `"payer"`, 1), relay, "Draftgate-Policy: pay", "Draftgate-Operation: relayed")
	c.call(200, "GET /v1/actions?wait=30s&generation="+asked.Header.Get("Draftgate-Generation"), "", relay)
}

func (c *client) erasure() {
	c.call(200, "POST /v1/generations/paid/erase", "", actor)
	c.call(404, "POST /v1/generations/nothing/erase", "")
	c.call(200, "POST /v1/erasures", `{"principal":"ann"}`, actor)
	for _, path := range []string{
		"/v1/generations", "/v1/generations/full/history", "/v1/generations/full/records", "/v1/generations/full/draft", "/v1/actions", "/v1/matches",
	} {
		c.call(200, "GET "+path, "")
	}
}

// restore puts the server back by one record.
func (c *client) restore() {
	file := c.call(200, "GET /v1/backup", "").Body
	c.call(200, "POST /v1/generations/plain/retract", `{"version":1}`)
	lost := c.call(200, "GET /v1/committed", "").Get("next").Str
	rig.Check(c, c.server.Stop())
	rig.Check(c, os.RemoveAll(c.server.Data))

	summary, err := backup.Check(strings.NewReader(file), func(uint64) {})
	rig.Check(c, err)
	_, err = node.Restore{
		Data: c.server.Data, File: strings.NewReader(file), Backup: summary, Progress: func(uint64) {}, Log: slog.New(slog.DiscardHandler),
	}.Run(c.Context())
	rig.Check(c, err)
	rig.Check(c, c.server.Start())
	c.call(410, "GET /v1/committed?after="+lost, "")
}

func (c *client) readLedger() {
	c.call(200, "GET /v1/ledger", "")
	c.call(200, "GET /v1/audit/export?principal=payer&"+period, "")
	c.call(400, "GET /v1/audit/export?since=soon", "")
	c.call(400, "GET /v1/audit/export?principal=", "")
	next := c.call(200, "GET /v1/committed?limit=1", "").Get("next").Str
	c.call(200, "GET /v1/committed?wait=1s&after="+next, "")
	c.call(400, "GET /v1/committed?after=nothing", "")
}
