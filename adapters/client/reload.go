package client

import (
	"context"
)

// Reloaded is what became of a reload.
type Reloaded struct {
	// RestartNeeded names the changed settings that are not yet in force.
	RestartNeeded []string `json:"restart_needed"`
}

// Reload has the node that answers read its configuration again.
func (c *Client) Reload(ctx context.Context) (Reloaded, error) {
	return call[Reloaded](ctx, c, post("v1", "reload"))
}
