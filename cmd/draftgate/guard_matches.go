package main

import (
	"cmp"
	"context"
	"math"
	"os"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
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
	Limit      uint32       `help:"The most to list; 0 lists all." default:"100"`
}

func (c *matchesCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	filter := client.MatchFilter{
		Policy: c.Policy, Rule: c.Rule, Entity: c.Entity, Generation: c.Generation, Action: c.Action, Stage: c.Stage,
		Since: time.Time(c.Since), Until: time.Time(c.Until),
	}
	var matches []client.Match
	for limit, after := cmp.Or(int(c.Limit), math.MaxInt), ""; ; {
		page, err := api.Matches(ctx, filter, after, limit-len(matches))
		if err != nil {
			return err
		}
		if matches, after = append(matches, page.Matches...), page.Next; after == "" {
			break
		} else if len(matches) >= limit {
			defer newTerminal(os.Stderr).linef("There are more than these %d; --limit 0 lists all.", len(matches))
			break
		}
	}
	if c.JSON {
		return t.json(map[string]any{"matches": matches})
	}
	if len(matches) == 0 {
		t.linef("No matches found.")
		return nil
	}
	t.columns(func(t *terminal) {
		t.linef("TIME\tGENERATION\tPOLICY\tSTAGE\tACTION\tRULE\tENTITY\tMATCHED")
		for _, m := range matches {
			t.linef("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", m.At.Local().Format(time.DateTime), cmp.Or(m.Generation, "-"),
				m.Policy, m.Stage, m.Action, m.Rule, cmp.Or(m.Entity, "-"), excerpt(m.Text, 0, len(m.Text)))
		}
	})
	return nil
}
