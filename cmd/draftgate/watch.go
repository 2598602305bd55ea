package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
)

type watchCmd struct {
	remote
	ID string `arg:"" help:"The generation."`
}

func (c *watchCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	q := quote{t: t}
	defer q.end()
	var shown draft.Status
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
			t.changes(shown, *u.Frame.Status)
			shown = *u.Frame.Status
		default:
			q.draft(u.Draft)
		}
	}
	return nil
}

// changes prints what is new in a decided status, with executed after its cause.
func (t *terminal) changes(before, now draft.Status) {
	state := func() { t.state(generation.Phase(now.State), now.Reason, now.Detail) }
	if before.State == "" {
		state()
	} else if before.State != now.State {
		defer state()
	}
	for _, a := range now.Actions {
		if !slices.Contains(before.Actions, a) {
			t.field("action", fmt.Sprintf("%s, %s: %s", a.ID, a.State, a.Tool))
		}
	}
}
