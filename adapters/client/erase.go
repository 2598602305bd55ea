package client

import (
	"context"

	"github.com/draftgate/draftgate/domain/generation"
)

// Erase removes a generation's content, and returns what is left once it is gone. It
// is safe to repeat.
func (c *Client) Erase(ctx context.Context, id string) (generation.View, error) {
	return insist[generation.View](ctx, c, post("v1", "generations", id, "erase"))
}

// Erasure has the ids of the generations that one request has erased.
type Erasure struct {
	Erased []string `json:"erased"`
}

// ErasePrincipal erases every generation of a principal. It is safe to repeat.
func (c *Client) ErasePrincipal(ctx context.Context, principal string) (Erasure, error) {
	r := post("v1", "erasures")
	r.json = map[string]string{"principal": principal}
	return call[Erasure](ctx, c, r)
}
