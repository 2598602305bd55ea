package httpapi_test

import (
	"bufio"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/httpapi"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/scenarios/memory"
)

// The test plays the stages itself, as the engine would when a generation moves.
func TestAViewerStaysWhenItsStageMoves(t *testing.T) {
	for name, secure := range map[string]struct{ tls, http2 bool }{"HTTP/1.1": {}, "TLS": {tls: true}, "HTTP/2": {true, true}} {
		t.Run(name, func(t *testing.T) {
			api, key := openGeneration(t)
			server := httptest.NewUnstartedServer(api.Handler())
			if server.EnableHTTP2 = secure.http2; secure.tls {
				server.StartTLS()
			} else {
				server.Start()
			}
			defer server.Close()
			server.Client().Timeout = 30 * time.Second
			for range 2 { // the second time on a connection that has been used
				watchAMove(t, api.Drafts, key, server)
			}
		})
	}
}

func watchAMove(t *testing.T, hub *drafts.Hub, key domain.Key, server *httptest.Server) {
	var d draft.Draft
	d.AddText("0", event.Text, []byte("Hello"))
	first := hub.Begin(key, d)
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/v1/generations/g1/draft", nil)
	req.Header.Set("Authorization", "Bearer admin")
	resp, err := server.Client().Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()

	d.AddText("0", event.Text, []byte(" again"))
	second := hub.Begin(key, d)
	first.Leave()
	body, got := bufio.NewReader(resp.Body), ""
	for !strings.Contains(got, "again") {
		line, err := body.ReadString('\n')
		if got += line; err != nil {
			t.Fatalf("%v after %q", err, got)
		}
	}
	second.End(t.Context(), d, draft.Status{State: "committed", Cursor: d.Cursor()})
	rest, err := io.ReadAll(body)
	got += string(rest)
	if err != nil || strings.Count(got, "Hello") != 1 || !strings.Contains(got, `"from":5,"to":11`) || !strings.HasSuffix(got, `"committed","cursor":11}`+"\n\n") {
		t.Errorf("got %q and %v", got, err)
	}
}

func openGeneration(t *testing.T) (*httpapi.API, domain.Key) {
	log, ledger, key := slog.New(slog.DiscardHandler), new(memory.Ledger), domain.Key{Workspace: domain.DefaultWorkspace, ID: "g1"}
	hub := drafts.New(new(memory.Frames), log)
	p, err := policy.Compile(policy.Default, policy.Spec{})
	if err != nil {
		t.Fatal(err)
	}
	e, err := engine.Start(t.Context(), engine.Config{
		Ledger: ledger, Inbox: new(memory.Inbox), Results: &memory.Results{Ledger: ledger}, Drafts: hub,
		Policies: policy.NewSet(p), Limits: domain.DefaultLimits(), Log: log,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close(t.Context()) })
	if _, _, err := e.Open(t.Context(), key, event.Open{}); err != nil {
		t.Fatal(err)
	}
	return &httpapi.API{Engine: e, Drafts: hub, Keys: access.New("admin", "secret"), Heartbeat: time.Hour, Serving: t.Context(), Log: log}, key
}
