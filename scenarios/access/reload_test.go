package access_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// issue writes a new certificate for 127.0.0.1 with its key, and returns settings that trust only it.
func issue(t *testing.T, file string) *tls.Config {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	rig.Check(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, public, private))(t)
	rig.Check(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))(t)})...), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der))(t))
	return &tls.Config{RootCAs: roots}
}

func TestReloadingTheCertificate(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "both.pem")
	old := issue(t, file)
	s := rig.Node(t, "", func(o *node.Options) { o.TLSCert, o.TLSKey = file, file })
	reload := func(trust *tls.Config, status int) {
		t.Helper()
		req := must(http.NewRequestWithContext(t.Context(), http.MethodPost, strings.Replace(s.URL, "http", "https", 1)+"/v1/reload", nil))(t)
		req.Header.Set("Authorization", "Bearer "+s.Token)
		resp, err := (&http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}).RoundTrip(req)
		rig.Check(t, err)
		if rig.Check(t, resp.Body.Close()); resp.StatusCode != status {
			t.Fatalf("want %d, got %s", status, resp.Status)
		}
	}
	rig.Check(t, os.WriteFile(file, []byte("half written"), 0o600))
	reload(old, 400)
	before := must(s.Connect(nats.Secure(old)))(t)

	fresh := issue(t, file)
	reload(old, 200)
	reload(fresh, 200)
	must(s.Connect(nats.Secure(fresh)))(t)
	_, err := s.Connect(nats.Secure(old))
	says(t, err, "certificate")
	rig.Check(t, before.Produce("g1", rig.Answer("{}", "Hello")...))
}

func TestReloadingNotify(t *testing.T) {
	t.Setenv("SECRET", "whsec_"+strings.Repeat("A", 32))
	told := make(chan string, 8)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { told <- r.URL.Path }))
	defer hook.Close()
	policies := fmt.Sprintf("policies: {default: {tools: {pay: {run: {url: %q, secret_env: SECRET}}}}}\n", hook.URL)
	s := rig.Node(t, policies)
	for _, name := range []string{"first", "second"} {
		config := policies + fmt.Sprintf("notify: [{url: %q, secret_env: SECRET}]", hook.URL+"/"+name)
		rig.Check(t, os.WriteFile(filepath.Join(s.Data, "..", "draftgate.yaml"), []byte(config), 0o600))
		admin(s).want(t, 200, "POST /v1/reload", "")
		admin(s).want(t, 200, "POST /v1/generations/"+name+"/events", rig.Lines(`{"seq":0,"type":"open"}`,
			`{"seq":1,"type":"delta","kind":"tool_call","call_id":"c","name":"pay","text":"{}"}`, `{"seq":2,"type":"end","status":"completed"}`))
		select {
		case path := <-told:
			says(t, path, name)
		case <-time.After(rig.Patience):
			t.Fatalf("%s was not told", name)
		}
	}
}
