package client

import (
	"context"
	"net/http"

	"github.com/draftgate/draftgate/domain/catalog"
)

// Keys lists the keys that the client's own manages, revoked ones too.
func (c *Client) Keys(ctx context.Context) ([]catalog.KeyView, error) {
	page, err := call[struct {
		Keys []catalog.KeyView `json:"keys"`
	}](ctx, c, get("v1", "keys"))
	return page.Keys, err
}

// CreateKey makes a key. Only this answer has its token.
func (c *Client) CreateKey(ctx context.Context, key catalog.Key) (catalog.KeyView, error) {
	r := post("v1", "keys")
	r.json = key
	return call[catalog.KeyView](ctx, c, r)
}

// PinKey pins a key to a policy, or with "" frees it. The workspace may be left
// empty unless several have a key of that name.
func (c *Client) PinKey(ctx context.Context, key catalog.Ref, policy string) (catalog.KeyView, error) {
	r := ofKey(http.MethodPatch, key)
	r.json = map[string]string{"policy": policy}
	return call[catalog.KeyView](ctx, c, r)
}

// RevokeKey ends a key, its view tokens and their connections.
func (c *Client) RevokeKey(ctx context.Context, key catalog.Ref) (catalog.KeyView, error) {
	return call[catalog.KeyView](ctx, c, ofKey(http.MethodDelete, key))
}

func ofKey(method string, key catalog.Ref) request {
	return request{method: method, path: []string{"v1", "keys", key.Name}, query: map[string]string{"workspace": key.Workspace}}
}
