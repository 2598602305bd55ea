// Package webhook makes calls that are signed as Standard Webhooks prescribes, and
// that leave at most once.
package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"sync/atomic"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/draftgate/draftgate/adapters/secret"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/policy"
)

// Call is one request. Its context bounds the time.
type Call struct {
	Method, URL string
	Secret      policy.Secret
	// ID is sent as webhook-id and as Idempotency-Key.
	ID   string
	Body []byte
	// Traceparent continues a trace, if it is well-formed.
	Traceparent string
}

// Reply is what came back.
type Reply struct {
	Status int
	Body   []byte
	// Partial says that the body broke off, or was longer than MaxReply.
	Partial bool
}

// MaxReply bounds the body that is read.
const MaxReply = 1 << 20

// ErrNotSent marks a call of which no byte can have reached the other side. After
// any other error it may have taken effect.
var ErrNotSent = errors.New("the call was not sent")

// Client makes calls.
type Client struct {
	http *http.Client
}

// NewClient makes a Client.
func NewClient() *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// A server that closes an idle connection just as it is reused makes an outcome
	// unknown, so let go of them sooner than any server does.
	transport.IdleConnTimeout, transport.MaxIdleConns, transport.MaxIdleConnsPerHost = time.Second, 0, 256
	return &Client{&http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Signer reads a secret. Its error quotes none of it.
func Signer(s policy.Secret) (*standard.Webhook, error) {
	key, err := secret.Read(s.SecretEnv, s.SecretFile)
	if err != nil {
		return nil, err
	}
	signer, err := standard.NewWebhook(key)
	if err != nil {
		return nil, fmt.Errorf("%s%s must hold whsec_ and a key in base64", s.SecretEnv, s.SecretFile)
	}
	return signer, nil
}

// Do makes the call. Its errors are fit for a history: they quote no URL and no body.
func (c *Client) Do(ctx context.Context, call Call) (Reply, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := call.request(ctx)
	if err != nil {
		return Reply{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	resp, err := c.http.Do(req)
	if err != nil && !connected.Load() {
		return Reply{}, fmt.Errorf("%w: %s", ErrNotSent, Cause(err))
	} else if err != nil {
		return Reply{}, errors.New(Cause(err))
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxReply+1))
	return Reply{resp.StatusCode, body[:min(len(body), MaxReply)], err != nil || len(body) > MaxReply}, nil
}

func (call Call) request(ctx context.Context) (*http.Request, error) {
	signer, err := Signer(call.Secret)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(call.ID, now, call.Body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, call.Method, call.URL, bytes.NewReader(call.Body))
	if err != nil {
		return nil, errors.New("its URL is not valid")
	}
	// With GetBody, net/http would silently send a request that has an
	// Idempotency-Key again when a reused connection drops.
	if req.GetBody = nil; call.Method != http.MethodGet {
		req.Body = io.NopCloser(bytes.NewReader(call.Body)) // and likewise with no body
	}
	var trace event.Open
	if trace.Trace(call.Traceparent); trace.Traceparent != "" {
		req.Header.Set("Traceparent", trace.Traceparent)
	}
	req.Header.Set("Idempotency-Key", call.ID)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "draftgate")
	req.Header.Set(standard.HeaderWebhookID, call.ID)
	req.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standard.HeaderWebhookSignature, signature)
	return req, nil
}

// Cause words a failure of net/http, whose own message has the URL and may have
// bytes of the reply.
func Cause(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host name cannot be resolved"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the server's certificate is not trusted"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return "no connection could be made"
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer came in time"
	case errors.Is(err, context.Canceled):
		return "the call was abandoned"
	}
	return "the connection broke before an answer came"
}
