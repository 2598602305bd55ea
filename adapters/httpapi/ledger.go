package httpapi

import (
	"cmp"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
)

// committed serves the feed.
func (a *API) committed(c *call) error {
	p := c.params()
	limit, wait := p.limit(), p.wait()
	after, err := a.Restores.Seq(p.Get("after"))
	if err := cmp.Or(err, p.err); err != nil {
		return err
	}
	ctx, done := a.patient(c)
	defer done()
	entries, err := a.Results.Committed(ctx, c.caller.Workspace, after, limit, wait)
	if err != nil {
		return err
	}
	records := make([]jsontext.Value, len(entries))
	for i, e := range entries {
		records[i], after = e.Data, e.Seq
	}
	return c.respond(http.StatusOK, map[string]any{"records": records, "next": a.Restores.Cursor(after)})
}

// records serves one generation's chain, from the ledger itself.
func (a *API) records(c *call) error {
	entries, err := a.Engine.Journal.Records(c.r.Context(), c.key)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return generation.NotFound(c.key)
	}
	return c.respondLines(entries)
}

// registerRecords serves the chain of an action's register.
func (a *API) registerRecords(c *call) error {
	ref := c.action()
	entries, err := a.Engine.Actions.Records(c.r.Context(), ref)
	if err != nil {
		return err
	} else if len(entries) == 0 {
		return action.NotFound(ref.ID)
	}
	return c.respondLines(entries)
}
