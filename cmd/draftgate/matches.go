package main

import (
	"cmp"
	"context"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
)

type matchesCmd struct {
	remote
	Policy     string       `help:"Only those under this policy." placeholder:"NAME"`
	Rule       string       `help:"Only those of this rule." placeholder:"NAME"`
	Entity     string       `help:"Only those of this entity." placeholder:"NAME"`
	Action     guard.Action `help:"Only block, mask or flag."`
	Stage      guard.Stage  `help:"Only input or output."`
	Generation string       `help:"Only those of this generation." placeholder:"ID"`
	Since      moment       `help:"Only those from this time on: 2h (ago), 2030-01-31 or 2030-01-31T09:00:00Z." placeholder:"TIME"`
	Until      moment       `help:"Only those before this time." placeholder:"TIME"`
	limited
}

func (c *matchesCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	filter := client.MatchFilter{
		Policy: c.Policy, Rule: c.Rule, Entity: c.Entity, Generation: c.Generation, Action: c.Action, Stage: c.Stage,
		Since: time.Time(c.Since), Until: time.Time(c.Until), PageSize: c.pageSize(),
	}
	return list(c.limited, api.Matches(ctx, filter), func(matches []generation.FeedMatch) error {
		if c.JSON {
			return t.json(map[string]any{"matches": matches})
		}
		t.matches(matches)
		return nil
	})
}

func (t *terminal) matches(matches []generation.FeedMatch) {
	if len(matches) == 0 {
		t.linef("No matches found.")
		return
	}
	t.columns(func(t *terminal) {
		t.linef("TIME\tGENERATION\tPOLICY\tSTAGE\tACTION\tRULE\tENTITY\tMATCHED")
		for _, m := range matches {
			t.linef("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", m.At.Local().Format(time.DateTime), cmp.Or(m.Generation, "-"),
				m.Policy, m.Stage, m.Action, m.Rule, cmp.Or(m.Entity, "-"), excerpt(m.Text, 0, len(m.Text)))
		}
	})
}
