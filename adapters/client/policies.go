package client

import (
	"context"
	"net/http"

	"github.com/draftgate/draftgate/domain/catalog"
)

// Policies lists those of the key's workspace.
func (c *Client) Policies(ctx context.Context) ([]catalog.PolicyView, error) {
	page, err := call[struct {
		Policies []catalog.PolicyView `json:"policies"`
	}](ctx, c, get("v1", "policies"))
	return page.Policies, err
}

// Policy returns one policy with its text and its saves.
func (c *Client) Policy(ctx context.Context, name string) (catalog.PolicyView, error) {
	return call[catalog.PolicyView](ctx, c, get("v1", "policies", name))
}

// SavePolicy puts a new version in force. With a base, it fails with CodeConflict
// unless that is the version which it replaces.
func (c *Client) SavePolicy(ctx context.Context, name, yaml, base string) (catalog.PolicyView, error) {
	return call[catalog.PolicyView](ctx, c, request{
		method: http.MethodPut, path: []string{"v1", "policies", name}, json: map[string]string{"yaml": yaml, "base": base},
	})
}
