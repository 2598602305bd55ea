package client

import (
	"context"

	"github.com/draftgate/draftgate/domain/generation"
)

// Edit commits a person's text as the version after base. If base is not the latest,
// the code is CodeConflict. If the policy refuses the text, the code is the reason
// that a generation would have failed with, such as guardrail_blocked.
func (c *Client) Edit(ctx context.Context, id string, base int, text string, by By) (generation.View, error) {
	body := map[string]any{"base": base, "text": text, "note": by.Note}
	return call[generation.View](ctx, c, post("v1", "generations", id, "versions").from(by.Actor, body))
}

// Retract takes back the latest version, with by's note as the reason, and closes
// the actions that have not been sent. A repeat is harmless.
func (c *Client) Retract(ctx context.Context, id string, version int, by By) (generation.View, error) {
	body := map[string]any{"version": version, "reason": by.Note}
	return call[generation.View](ctx, c, post("v1", "generations", id, "retract").from(by.Actor, body))
}
