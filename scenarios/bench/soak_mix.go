package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// mix is a server with a provider and a bank, and generations of every kind for it.
type mix struct {
	*bench
	nc *rig.NATS
	// answer is what each generation says.
	answer *generation
	close  func()
}

// startProvider serves one answer to every request, and returns the YAML that names it.
func startProvider(dir string, answer *generation) (server *httptest.Server, yaml string, err error) {
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for _, piece := range answer.pieces {
			fmt.Fprintf(w, chatChunk, rig.Quote(piece))
		}
		fmt.Fprint(w, rig.ChatEnd)
	}))
	yaml, err = mock.Config(dir, &mock.Upstream{Server: server})
	return server, yaml, err
}

func startMix(b *bench) (*mix, error) {
	m, tools, secret := &mix{bench: b, answer: generations(1, 20)[0]}, bank.New(), filepath.Join(b.dir, "bank.secret")
	if err := os.WriteFile(secret, []byte(tools.Secret), 0o600); err != nil {
		return nil, err
	}
	toolServer := httptest.NewServer(tools)
	provider, upstreams, err := startProvider(b.dir, m.answer)
	m.close = func() { toolServer.Close(); provider.Close() }
	if err == nil {
		m.nc, err = b.serve("limits: {idle_timeout: 8s}\n" + upstreams + fmt.Sprintf(toolsConfig, toolServer.URL, secret))
	}
	if err != nil {
		m.close()
	}
	return m, err
}

// run takes generation i to its end, and checks that end.
func (m *mix) run(i int) error {
	g := *m.answer
	g.id = fmt.Sprint("g", i)
	post := func(events ...string) error {
		_, err := m.server.Call("POST", g.path()+"/events", rig.Lines(events...))
		return err
	}
	publish := func(events ...string) error { return m.nc.Produce(g.id, events...) }
	switch i % 10 {
	case 0, 1:
		return watched(&g, publish, m.nc.Watch)
	case 2, 3:
		return watched(&g, post, m.server.Watch)
	case 4, 5:
		return m.prompt("Hello")
	case 6, 7:
		_, err := m.transfer(i)
		return err
	case 8:
		return m.abandon(&g, publish, "expired")
	}
	return m.abandon(&g, post, "cancelled")
}

// watched sends an answer in two halves, between which a viewer joins.
func watched(g *generation, send func(...string) error, watch func(string) (*rig.Viewer, error)) (err error) {
	half := len(g.events) / 2
	if err := send(g.events[:half]...); err != nil {
		return err
	}
	if g.viewer, err = watch(g.id); err != nil {
		return err
	}
	defer g.viewer.Drop()
	time.Sleep(200 * time.Millisecond)
	if err := send(g.events[half:]...); err != nil {
		return err
	}
	return g.viewed()
}

// abandon leaves an answer unfinished, with a viewer who must see it end in a state.
func (m *mix) abandon(g *generation, send func(...string) error, state string) error {
	if err := send(g.events[:5]...); err != nil {
		return err
	}
	viewer, err := m.nc.Watch(g.id)
	if err != nil {
		return err
	}
	defer viewer.Drop()
	if state == "cancelled" {
		if _, err := m.server.Call("POST", g.path()+"/cancel", ""); err != nil {
			return err
		}
	}
	seen, err := viewer.End()
	if err == nil && seen.State != state {
		err = fmt.Errorf("%s is %s, not %s", g.id, seen.State, state)
	}
	return err
}

const chatRoute = "/v1/chat/completions"

func chatRequest(text string) string {
	return `{"model":"bench-model","stream":true,"messages":[{"role":"user","content":` + rig.Quote(text) + `}]}`
}

func (m *mix) prompt(text string) error {
	reply, err := m.server.Call("POST", chatRoute, chatRequest(text))
	if err != nil {
		return err
	}
	return wholeChat(reply)
}

func wholeChat(reply rig.Reply) error {
	if !strings.Contains(reply.Body, `"finish_reason":"stop"`) || !strings.HasSuffix(reply.Body, "data: [DONE]\n\n") {
		return fmt.Errorf("a gateway stream is not whole: %v", reply)
	}
	return nil
}
