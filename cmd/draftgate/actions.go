package main

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain/action"
)

type actionsCmd struct {
	remote
	State      action.State `help:"List those in this state instead." placeholder:"STATE" xor:"state"`
	All        bool         `help:"List those in every state." xor:"state"`
	Generation string       `help:"Only those of this generation." placeholder:"ID"`
	limited
}

func (c *actionsCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	// Unknown comes first, so that no backlog of approvals can hide one.
	states, none := []action.State{action.Unknown, action.AwaitingApproval}, "No action waits for approval or is unknown."
	if c.All || c.State != "" {
		states, none = []action.State{c.State}, "No actions found."
	}
	actions := func(yield func(action.Action, error) bool) {
		for _, state := range states {
			for a, err := range api.Actions(ctx, client.ActionFilter{State: state, Generation: c.Generation}) {
				if !yield(a, err) {
					return
				}
			}
		}
	}
	return list(c.limited, actions, func(found []action.Action) error {
		switch {
		case c.JSON:
			return t.json(map[string]any{"actions": found})
		case len(found) == 0:
			t.linef("%s", none)
		default:
			t.actions(found)
		}
		return nil
	})
}

func (t *terminal) actions(actions []action.Action) {
	t.columns(func(t *terminal) {
		t.linef("ID\tSINCE\tSTATE\tTOOL\tDESCRIPTION")
		for _, a := range actions {
			since := a.History[len(a.History)-1].At
			t.linef("%s\t%s\t%s\t%s\t%s", a.ID, since.Local().Format(time.DateTime), a.State, a.Tool, a.Description)
		}
	})
}
