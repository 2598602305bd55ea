package client

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v5"

	"github.com/draftgate/draftgate/domain"
)

// Client is safe for concurrent use. Set its fields before the first call.
type Client struct {
	// HTTP sends the requests. It must have no Timeout, since streams are long.
	HTTP *http.Client
	// Patience is how long Wait, Watch, Consume and a Producer keep trying once
	// the server has gone. The default is one minute.
	Patience time.Duration
	// Silence is how long Watch lets a stream be silent before it reconnects. The
	// default is 30 seconds, which is three of the server's heartbeats.
	Silence time.Duration

	base  *url.URL
	token string
}

// New returns a client of the server at address. It makes no request.
func New(address, token string) (*Client, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, domain.Errorf(domain.CodeInvalid, "the server's address must be a URL such as http://127.0.0.1:8750")
	}
	if token = strings.TrimSpace(token); strings.ContainsFunc(token, unicode.IsControl) {
		return nil, domain.Errorf(domain.CodeInvalid, "the key holds a line break or another control character")
	}
	// Following a redirect would turn a POST into a GET, which then looks like success.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		HTTP: &http.Client{CheckRedirect: stay}, Patience: time.Minute, Silence: 30 * time.Second,
		base: base, token: token,
	}, nil
}

// retry repeats try for as long as the server is away or busy, up to Patience
// from the first failure.
func (c *Client) retry(ctx context.Context, try func() error) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: shortPause, MaxInterval: 2 * time.Second, Multiplier: 1.5, RandomizationFactor: 0.5}
	err := try()
	for deadline := time.Now().Add(c.Patience); passing(err) && time.Now().Before(deadline); err = try() {
		if err := sleep(ctx, pauses.NextBackOff()); err != nil {
			return err
		}
	}
	return err
}

const shortPause = 50 * time.Millisecond

// passing reports whether the same request may succeed later.
func passing(err error) bool {
	return domain.Is(err, domain.CodeUnavailable) || domain.Is(err, domain.CodeOverloaded)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
