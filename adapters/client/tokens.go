package client

import (
	"context"
	"time"
)

// ViewToken makes a token with which a browser watches and cancels one generation.
// A ttl of 0 is the server's default.
func (c *Client) ViewToken(ctx context.Context, id string, ttl time.Duration) (string, error) {
	return c.viewToken(ctx, map[string]string{"generation": id}, ttl)
}

// SessionToken is ViewToken for every generation of a session.
func (c *Client) SessionToken(ctx context.Context, session string, ttl time.Duration) (string, error) {
	return c.viewToken(ctx, map[string]string{"session": session}, ttl)
}

func (c *Client) viewToken(ctx context.Context, body map[string]string, ttl time.Duration) (string, error) {
	if ttl != 0 {
		body["ttl"] = ttl.String()
	}
	r := post("v1", "view-tokens")
	r.json = body
	answer, err := call[struct {
		Token string `json:"token"`
	}](ctx, c, r)
	return answer.Token, err
}
