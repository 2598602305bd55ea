package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/draftgate/draftgate/adapters/gateway/reply"
	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/domain"
)

// newTransport is used without a client, so it follows no redirect, and a key goes
// only where it is configured to. It asks for gzip and unpacks it.
func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 1024,
		IdleConnTimeout:     50 * time.Second,
	}
}

// What passes between client and upstream. A name that ends in "-" is a prefix.
// Whatever selects an account, as OpenAI-Organization does, belongs to the key.
var (
	requestHeaders = []string{
		"User-Agent", "Anthropic-Version", "Anthropic-Beta", "Openai-Beta", "X-Goog-Api-Client", "X-Stainless-",
		"X-Request-Id", "X-Client-Request-Id", "Traceparent", "Tracestate", "Http-Referer", "X-Title",
	}
	responseHeaders = []string{
		"Request-Id", "X-Request-Id", "Retry-After", "Retry-After-Ms", "X-Should-Retry", "X-Ratelimit-", "Anthropic-Ratelimit-",
		"Openai-Processing-Ms", "Openai-Version", "Openai-Model",
	}
	queryNames = []string{"beta", "api-version", "limit", "after", "after_id", "before_id", "pageSize", "pageToken"}
)

func copyHeaders(to, from http.Header, allowed []string, secret string) {
	for name, values := range from {
		if slices.ContainsFunc(allowed, func(a string) bool { return a == name || a[len(a)-1] == '-' && strings.HasPrefix(name, a) }) &&
			!slices.ContainsFunc(values, func(v string) bool { return reply.HideKey(v, secret) != v }) {
			to[name] = values
		}
	}
}

// query is what passes of the client's query.
func (c *call) query() url.Values {
	query := c.r.URL.Query()
	for name := range query {
		if !slices.Contains(queryNames, name) {
			delete(query, name)
		}
	}
	return query
}

// ask sends one request to an upstream. The path is as the gateway serves it.
func (c *call) ask(ctx context.Context, u upstream.Upstream, method, path string, query url.Values, body string) (*http.Response, error) {
	if u.API == upstream.OpenAI {
		path = strings.TrimPrefix(path, "/v1")
	}
	req, err := http.NewRequestWithContext(ctx, method, u.URL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(query, req.URL.Query())
	req.URL.Path, req.URL.RawPath, req.URL.RawQuery = strings.TrimSuffix(req.URL.Path, "/")+path, "", query.Encode()
	copyHeaders(req.Header, c.r.Header, requestHeaders, c.token)
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	if u.API == upstream.Anthropic && req.Header.Get("Anthropic-Version") == "" {
		req.Header.Set("Anthropic-Version", "2023-06-01")
	}
	u.Authorize(req.Header)
	resp, err := c.transport.RoundTrip(req)
	if err != nil && ctx.Err() == nil {
		c.Log.Warn("an upstream did not answer", "upstream", u.Name, "error", err)
	}
	return resp, err
}

// worthAnother reports whether a status is the upstream's trouble, not the request's.
func worthAnother(status int) bool {
	switch status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	return status/100 == 5 || status/100 == 3
}

// maxRefusal bounds the body of an upstream's error.
const maxRefusal = 1 << 20

func unreachable(u upstream.Upstream) *reply.Problem {
	return &reply.Problem{Status: http.StatusBadGateway, Code: string(domain.ProviderError), Retry: true, Message: "the upstream " + u.Name + " did not answer"}
}

// refusedBy stands for an upstream's error whose body cannot be passed on.
func refusedBy(u upstream.Upstream, status int) *reply.Problem {
	p := &reply.Problem{Status: status, Code: string(domain.ProviderError), Message: fmt.Sprintf("the upstream %s answered with status %d", u.Name, status)}
	if p.Retry = status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status/100 == 5; status < http.StatusBadRequest {
		p.Status = http.StatusBadGateway
	}
	return p
}

var errTooLarge = errors.New("the body is too large")

func readAll(body io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, int64(limit)+1))
	if len(data) > limit {
		return nil, errTooLarge
	}
	return data, err
}
