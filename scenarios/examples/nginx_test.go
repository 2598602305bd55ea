package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// hears reads a response until a line has a text.
func hears(t *testing.T, body io.Reader, text string) {
	t.Helper()
	for lines := bufio.NewScanner(body); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			return
		}
	}
	t.Fatalf("%q has not come", text)
}

func TestWhatNginxPasses(t *testing.T) {
	s := open(t, "operator")
	rig.Check(t, s.Proxy())
	certificate, err := os.ReadFile(filepath.Join(s.Dir, "draftgate.crt"))
	rig.Check(t, err)
	roots, site := x509.NewCertPool(), "https://"+s.Address
	roots.AppendCertsFromPEM(certificate)
	ctx, cancel := context.WithTimeout(t.Context(), 4*rig.Patience)
	defer cancel()

	var viewToken string
	for version := 1; version <= 2; version++ {
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: version == 2}
		defer transport.CloseIdleConnections()
		send := func(method, path string, body io.Reader) io.Reader {
			request, _ := http.NewRequestWithContext(ctx, method, site+path, body)
			if !strings.Contains(path, "token=") {
				request.Header.Set("Authorization", "Bearer "+s.Token)
			}
			response, err := transport.RoundTrip(request) //nolint:bodyclose // it ends with ctx
			if err != nil || response.StatusCode != http.StatusOK || response.ProtoMajor != version {
				t.Errorf("HTTP/%d %s %s: %v %v", version, method, path, response, err)
				return http.NoBody
			}
			return response.Body
		}

		// An answer streams, after a request far past nginx's usual limit.
		release := s.Model.Hold()
		path, body := mock.Ask(dialect.OpenAIChat, true, "How do returns work?"+strings.Repeat(" ", 4<<20), "")
		answer := send("POST", path, strings.NewReader(body))
		hears(t, answer, "Retu")
		release()
		hears(t, answer, "[DONE]")

		// A delta reaches a viewer while its upload is still open.
		id := fmt.Sprint("g", version)
		viewToken = s.Must(t, "POST", "/v1/generations", `{"id":"`+id+`"}`).Get("view_token").Str
		draft := send("GET", "/v1/generations/"+id+"/draft?token="+viewToken, nil)
		upload, events := io.Pipe()
		uploaded := make(chan io.Reader, 1)
		go func() { uploaded <- send("POST", "/v1/generations/"+id+"/events", upload) }()
		fmt.Fprintln(events, rig.Delta(1, "Early words. "))
		hears(t, draft, "Early")
		fmt.Fprintln(events, `{"seq":2,"type":"end","status":"completed"}`)
		rig.Check(t, events.Close())
		hears(t, <-uploaded, `"committed"`)

		hears(t, send("GET", "/console", nil), "<script")
		hears(t, send("GET", "/console/main.js", nil), "import")
	}

	// NATS takes a stock client, and a page of the site's own origin.
	nc, err := nats.Connect("wss://"+s.Address, nats.ProxyPath("/nats"), nats.Token(s.Token), nats.Timeout(rig.Patience), nats.Secure(&tls.Config{RootCAs: roots}))
	rig.Check(t, err)
	defer nc.Close()
	reply, err := nc.Request(rig.Subject("catchup", "g1"), nil, rig.Patience)
	rig.Check(t, err)
	prints(t, string(reply.Data), "Early words")
	socket, _, err := websocket.Dial(ctx, site+"/nats", &websocket.DialOptions{ //nolint:bodyclose // the socket has it
		HTTPClient: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}, HTTPHeader: http.Header{"Origin": {site}},
	})
	rig.Check(t, err)
	_ = socket.CloseNow()

	var log []byte
	rig.Check(t, rig.Eventually(func() error {
		if log, _ = os.ReadFile(filepath.Join(s.Dir, "draftgate.log")); !strings.Contains(string(log), "/g2/draft") {
			return errors.New("nginx has not logged the viewer")
		}
		return nil
	}))
	if strings.Contains(string(log), viewToken) {
		t.Errorf("nginx has logged a view token:\n%s", log)
	}
}
