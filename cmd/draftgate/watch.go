package main

import (
	"context"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain/generation"
)

type watchCmd struct {
	remote
	ID string `arg:"" help:"The generation."`
}

func (c *watchCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	q := quote{t: t}
	defer q.end()
	for u, err := range api.Watch(ctx, c.ID) {
		switch {
		case err != nil:
			return err
		case c.JSON:
			if err := t.json(u.Frame); err != nil {
				return err
			}
		case u.Decided():
			q.end()
			t.state(generation.Phase(u.Frame.State), u.Frame.Reason, u.Frame.Detail)
		default:
			q.draft(u.Draft)
		}
	}
	return nil
}
