package main

import (
	"context"
	"errors"

	"github.com/draftgate/draftgate/adapters/client"
)

type eraseCmd struct {
	remote
	ID        string `arg:"" optional:"" help:"The generation."`
	Principal string `help:"Erase every generation of this principal." placeholder:"P"`
}

// Validate is called by kong.
func (c *eraseCmd) Validate() error {
	if (c.ID == "") == (c.Principal == "") {
		return errors.New("name either a generation or a --principal")
	}
	return nil
}

func (c *eraseCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	if c.ID != "" {
		view, err := api.Erase(ctx, c.ID)
		if err != nil {
			return err
		} else if c.JSON {
			return t.json(view)
		}
		t.linef("%s: the content of generation %s is gone, and its history stays", t.paint(green, "✓ erased"), view.ID)
		return nil
	}
	done, err := api.ErasePrincipal(ctx, c.Principal)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return t.json(done)
	case len(done.Erased) == 0:
		t.linef("No generation of this workspace has that principal, or has it any longer.")
	default:
		t.linef("%s: the content of %s is gone, and the history stays", t.paint(green, "✓ erased"), count(len(done.Erased), "generation"))
	}
	return nil
}
