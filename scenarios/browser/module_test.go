package browser_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/draftgate/draftgate/adapters/browser"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func delta(from int, text string) string {
	return fmt.Sprintf("data: {\"type\":\"delta\",\"from\":%d,\"to\":%d,\"parts\":[{\"kind\":\"text\",\"text\":%q}]}\n\n", from, from+len(text), text)
}

func state(name string, cursor int, actions string) string {
	return fmt.Sprintf("data: {\"type\":\"state\",\"state\":%q,\"cursor\":%d,\"actions\":[%s]}\n\n", name, cursor, actions)
}

// connection is what a mock server expects of one request, and does with it.
type connection struct {
	from, body string
	status     int
	// stays keeps it open and silent.
	stays bool
}

// troubles are what a real server or network does only now and then.
var troubles = map[string]struct {
	connections []connection
	want        string
}{
	"drop":        {[]connection{{from: "0", body: delta(0, "né") + delta(3, "lost")[:40]}, {from: "3", body: delta(3, "e") + state("committed", 4, ""), stays: true}}, "née committed"},
	"silence":     {[]connection{{from: "0", body: delta(0, "a"), stays: true}, {from: "1", body: delta(1, "b") + state("expired", 2, "")}}, "ab ended"},
	"gap":         {[]connection{{from: "0", body: delta(0, "a") + delta(2, "c") + state("committed", 3, "")}, {from: "1", body: delta(1, "bc") + state("committed", 3, "")}}, "abc committed"},
	"early-state": {[]connection{{from: "0", body: delta(0, "a") + state("committed", 2, "")}, {from: "1", body: delta(1, "b") + state("committed", 2, "")}}, "ab committed"},
	"repeat":      {[]connection{{from: "0", body: delta(0, "a") + delta(1, "b") + delta(1, "b") + state("committed", 2, "")}}, "ab committed"},
	"replace":     {[]connection{{from: "0", body: delta(0, "old") + delta(0, "x") + state("failed", 1, "")}}, "x ended"},
	"busy":        {[]connection{{from: "0", status: 503}, {from: "0", status: 429}, {from: "0", body: state("cancelled", 0, "")}}, " ended"},
	"refused":     {[]connection{{from: "0", body: delta(0, "a")}, {from: "1", status: 401}}, "a open 401"},
	"actions":     {[]connection{{from: "0", body: state("committed", 0, `{"state":"unknown"}`)}, {from: "0", body: state("executed", 0, `{"state":"succeeded"}`), stays: true}}, " committed"},
}

func TestTheModule(t *testing.T) {
	t.Parallel()
	p := newTab(t)
	followThroughTroubles(p)
	followASession(p)
	followFromAnotherOrigin(p)
}

func followThroughTroubles(p *tab) {
	var mu sync.Mutex
	asked := map[string][]string{}
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") })
	mux.HandleFunc("/draftgate.js", browser.Serve)
	mux.HandleFunc("/v1/generations/{id}/draft", func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		mu.Lock()
		script := troubles[id].connections
		c := script[min(len(asked[id]), len(script)-1)]
		asked[id] = append(asked[id], r.FormValue("from"))
		mu.Unlock()
		if c.status != 0 {
			w.WriteHeader(c.status)
		}
		for _, b := range []byte(c.body) { // so that lines and characters come in pieces
			_, _ = w.Write([]byte{b})
			_ = http.NewResponseController(w).Flush()
		}
		if c.stays {
			<-r.Context().Done()
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	p.expect("status of 503", "status of 429", "status of 401")
	p.visit(server.URL)
	for id, trouble := range troubles {
		got := p.eval(`import("/draftgate.js").then(m => m.follow({generation: "` + id + `", token: "t", silence: 2000}).done)
			.then(d => [d.text, d.outcome, ...(d.error ? [d.error.status] : [])].join(" "))`)
		mu.Lock()
		if got != trouble.want || !slices.EqualFunc(asked[id], trouble.connections, func(from string, c connection) bool { return from == c.from }) {
			p.Errorf("%s: got %q after asking from %v; want %q", id, got, asked[id], trouble.want)
		}
		mu.Unlock()
	}
}

func followASession(p *tab) {
	s := rig.Node(p, "")
	feed := func(id string, events ...string) {
		s.Must(p, "POST", "/v1/generations/"+id+"/events", rig.Lines(events...))
	}
	token := s.Must(p, "POST", "/v1/view-tokens", `{"session":"a b/c","ttl":"1h"}`).Get("token").Raw
	follow := func() {
		p.eval(`import("/draftgate.js").then(m => window.f = m.follow({session: "a b/c", token: ` + token + `}))`)
	}
	p.visit(s.URL + "/console")
	follow()
	p.until(`f.done.then(d => !d.generation && !d.error)`)

	// This one is committed while the page is away.
	events := rig.Answer(`{"session":"a b/c"}`, "One, two, ", "three.")
	feed("first", events[:2]...)
	follow()
	p.until(`f.draft.generation === "first" && f.draft.text.startsWith("One")`)
	p.visit("about:blank")
	feed("first", events[2:]...)
	p.visit(s.URL + "/console")
	follow()
	p.until(`f.done.then(d => d.text === "One, two, three." && d.outcome === "committed")`)

	feed("second", events[:2]...)
	follow()
	p.until(`f.draft.generation === "second"`)
	p.until(`f.cancel().then(state => state === "cancelled")`)
	p.until(`f.done.then(d => d.outcome === "ended" && d.reason === "requested")`)
}

func followFromAnotherOrigin(p *tab) {
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }))
	defer app.Close()
	s := rig.Node(p, "cors_origins: ["+rig.Quote(app.URL)+"]")
	s.Must(p, "POST", "/v1/generations/g1/events", rig.Lines(rig.Answer(`{"session":"s1"}`, "One, two, ", "three.")[:2]...))
	token := s.Must(p, "POST", "/v1/view-tokens", `{"session":"s1"}`).Get("token").Str
	follow := func(token string) {
		p.eval(fmt.Sprintf(`import(%q).then(m => window.f = m.follow({url: %q, session: "s1", token: %q}))`, s.URL+"/draftgate.js", s.URL, token))
	}
	p.visit(app.URL)
	follow("wrong")
	p.until(`f.done.then(d => d.error.code === "unauthorized")`)
	follow(token)
	p.until(`f.draft.generation === "g1" && f.draft.text.startsWith("One")`)
	p.until(`f.cancel().then(state => state === "cancelled")`)
	p.until(`f.done.then(d => d.outcome === "ended")`)
}
