package webhook_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/draftgate/draftgate/adapters/webhook"
	"github.com/draftgate/draftgate/domain/policy"
)

const key = "a key for tests"

// endpoint returns a client, and a call to a server that runs handle.
func endpoint(t *testing.T, handle http.HandlerFunc) (*webhook.Client, webhook.Call, *httptest.Server) {
	t.Setenv("HOOK_SECRET", "whsec_"+base64.StdEncoding.EncodeToString([]byte(key)))
	server, client := httptest.NewServer(handle), webhook.NewClient()
	t.Cleanup(server.Close)
	t.Cleanup(client.Close)
	return client, webhook.Call{
		Method: http.MethodPost, URL: server.URL + "/private", Secret: policy.Secret{SecretEnv: "HOOK_SECRET"}, ID: "id-1", Body: []byte(`{"n":1}`),
	}, server
}

func TestACallIsSigned(t *testing.T) {
	client, call, _ := endpoint(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte(key))
		fmt.Fprintf(mac, "id-1.%s.%s", r.Header.Get("Webhook-Timestamp"), body)
		if r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) ||
			r.Header.Get("Webhook-Id") != "id-1" || r.Header.Get("Idempotency-Key") != "id-1" {
			t.Errorf("the headers are %v", r.Header)
		}
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write(body)
	})
	if reply, err := client.Do(t.Context(), call); err != nil || reply.Status != http.StatusCreated || string(reply.Body) != `{"n":1}` || reply.Partial {
		t.Errorf("%+v, %v", reply, err)
	}
}

func TestACallLeavesOnceWhenAReusedConnectionDrops(t *testing.T) {
	for _, body := range []string{`{"n":1}`, ""} {
		var calls atomic.Int32
		client, call, _ := endpoint(t, func(_ http.ResponseWriter, r *http.Request) {
			if _, _ = io.ReadAll(r.Body); calls.Add(1) == 2 {
				panic(http.ErrAbortHandler)
			}
		})
		call.Body = []byte(body)
		if _, err := client.Do(t.Context(), call); err != nil {
			t.Fatal(err)
		}
		if _, err := client.Do(t.Context(), call); err == nil || errors.Is(err, webhook.ErrNotSent) || calls.Load() != 2 {
			t.Errorf("with the body %q, two calls arrived %d times: %v", body, calls.Load(), err)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	client, call, _ := endpoint(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/private" {
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		}
	})
	if reply, err := client.Do(t.Context(), call); err != nil || reply.Status != http.StatusFound {
		t.Errorf("%+v, %v", reply, err)
	}
}

func TestAReplyThatIsNotWhole(t *testing.T) {
	for _, c := range []struct {
		promised, sent int
		partial        bool
	}{{webhook.MaxReply, webhook.MaxReply, false}, {webhook.MaxReply + 1, webhook.MaxReply + 1, true}, {10, 5, true}} {
		client, call, _ := endpoint(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(c.promised))
			_, _ = w.Write(make([]byte, c.sent))
		})
		if reply, err := client.Do(t.Context(), call); err != nil || reply.Partial != c.partial || len(reply.Body) != min(c.sent, webhook.MaxReply) {
			t.Errorf("%+v: partial %t, %d bytes, %v", c, reply.Partial, len(reply.Body), err)
		}
	}
}

func TestErrorsSayWhetherTheCallLeft(t *testing.T) {
	ctx, abandon := context.WithCancel(t.Context())
	client, call, server := endpoint(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		abandon()
		<-r.Context().Done()
	})
	expect := func(ctx context.Context, words string, notSent bool) {
		t.Helper()
		_, err := client.Do(ctx, call)
		if text := fmt.Sprint(err); !strings.Contains(text, words) || errors.Is(err, webhook.ErrNotSent) != notSent ||
			strings.Contains(text, "private") || strings.Contains(text, "127.0.0.1") {
			t.Errorf("want %q, got %v", words, err)
		}
	}
	expect(ctx, "abandoned", false)

	untrusted := httptest.NewTLSServer(nil)
	defer untrusted.Close()
	call.URL = untrusted.URL + "/private"
	expect(t.Context(), "certificate", true)

	server.Close()
	call.URL = server.URL + "/private"
	expect(t.Context(), "no connection", true)

	t.Setenv("HOOK_SECRET", "whsec_private!")
	expect(t.Context(), "HOOK_SECRET must hold whsec_", true)
	t.Setenv("HOOK_SECRET", "")
	expect(t.Context(), "HOOK_SECRET is not set", true)
}
