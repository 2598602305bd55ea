package main

import (
	"context"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain/generation"
)

type cancelCmd struct {
	remote
	ID string `arg:"" help:"The generation."`
}

func (c *cancelCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	view, err := api.Cancel(ctx, c.ID)
	if err != nil {
		return err
	}
	if c.JSON {
		return t.json(view)
	}
	if view.State != generation.Cancelled {
		t.linef("Too late: generation %s was decided first.", view.ID)
	}
	t.verdict(view)
	return nil
}
