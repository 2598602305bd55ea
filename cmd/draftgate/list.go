package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"text/tabwriter"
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
	Limit     uint32           `help:"The most to list; 0 lists all." default:"100"`
}

// moment is a time as people type it. A date alone is local midnight.
type moment time.Time

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *moment) UnmarshalText(text []byte) error {
	if ago, err := time.ParseDuration(string(text)); err == nil {
		*m = moment(time.Now().Add(-ago.Abs()))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, string(text), time.Local); err == nil {
			*m = moment(at)
			return nil
		}
	}
	return errors.New("give a time ago such as 2h, a date such as 2030-01-31, or a time such as 2030-01-31T09:00:00Z")
}

func (c *listCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	filter := client.Filter{
		State: c.State, Session: c.Session, Principal: c.Principal, Operation: c.Operation,
		Since: time.Time(c.Since), Until: time.Time(c.Until),
	}
	if c.Limit > 0 {
		filter.PageSize = int(c.Limit) + 1 // one more tells whether there are more
	}
	var views []generation.View
	for view, err := range api.List(ctx, filter) {
		if err != nil {
			return err
		}
		if c.Limit > 0 && len(views) == int(c.Limit) {
			defer newTerminal(os.Stderr).linef("There are more than these %d; --limit 0 lists all.", len(views))
			break
		}
		if !c.JSON {
			view.Result = nil // the table has no use for it
		}
		views = append(views, view)
	}
	if c.JSON {
		return t.json(map[string]any{"generations": views})
	}
	if len(views) == 0 {
		t.linef("No generations found.")
		return nil
	}
	columns := tabwriter.NewWriter(t.w, 0, 0, 2, ' ', 0)
	table := terminal{w: columns}
	table.linef("ID\tOPENED\tSTATE\tPOLICY\tSESSION")
	for _, v := range views {
		table.linef("%s\t%s\t%s\t%s\t%s", v.ID, v.CreatedAt.Local().Format(time.DateTime), outcome(v.State, v.Reason), cmp.Or(v.Policy, "-"), cmp.Or(v.Session, "-"))
	}
	return columns.Flush()
}
