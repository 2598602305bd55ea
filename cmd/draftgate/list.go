package main

import (
	"cmp"
	"context"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain/generation"
)

type listCmd struct {
	remote
	State     generation.Phase `help:"Only those in this state." placeholder:"STATE"`
	Session   string           `help:"Only those of this session."`
	Principal string           `help:"Only those of this principal."`
	Operation string           `help:"Only those of this operation."`
	Since     moment           `help:"Only those opened from this time on: 2h (ago), 2030-01-31 or 2030-01-31T09:00:00Z." placeholder:"TIME"`
	Until     moment           `help:"Only those opened before this time." placeholder:"TIME"`
	limited
}

func (c *listCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	filter := client.Filter{
		State: c.State, Session: c.Session, Principal: c.Principal, Operation: c.Operation,
		Since: time.Time(c.Since), Until: time.Time(c.Until), PageSize: c.pageSize(),
	}
	views := func(yield func(generation.View, error) bool) {
		api.List(ctx, filter)(func(view generation.View, err error) bool {
			if !c.JSON {
				view.Result = nil // the table has no use for it
			}
			return yield(view, err)
		})
	}
	return list(c.limited, views, func(views []generation.View) error {
		if c.JSON {
			return t.json(map[string]any{"generations": views})
		}
		t.generations(views)
		return nil
	})
}

func (t *terminal) generations(views []generation.View) {
	if len(views) == 0 {
		t.linef("No generations found.")
		return
	}
	t.columns(func(t *terminal) {
		t.linef("ID\tOPENED\tSTATE\tPOLICY\tSESSION")
		for _, v := range views {
			t.linef("%s\t%s\t%s\t%s\t%s", v.ID, v.CreatedAt.Local().Format(time.DateTime), outcome(v.State, v.Reason), cmp.Or(v.Policy, "-"), cmp.Or(v.Session, "-"))
		}
	})
}
