package main

import (
	"context"
	"strings"

	"github.com/draftgate/draftgate/adapters/client"
)

type reloadCmd struct{ remote }

func (c *reloadCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	done, err := api.Reload(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return t.json(done)
	}
	t.linef("Reloaded the configuration.")
	if len(done.RestartNeeded) > 0 {
		t.linef("%s %s", t.paint(yellow, "Not in force until a restart:"), strings.Join(done.RestartNeeded, ", "))
	}
	return nil
}
