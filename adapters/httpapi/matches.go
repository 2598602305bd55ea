package httpapi

import (
	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/projections/results"
)

func (a *API) matches(c *call) error {
	p := c.params()
	q := results.MatchQuery{
		Page: p.page(c.caller.Workspace), Rule: p.Get("rule"),
		Policy: idParam(p, "policy"), Entity: idParam(p, "entity"), Generation: idParam(p, "generation"),
		Action: wordParam(p, "action", string(guard.Block), string(guard.Mask), string(guard.Flag)),
		Stage:  wordParam(p, "stage", string(guard.Input), string(guard.Output)),
	}
	if p.err != nil {
		return p.err
	}
	page, next, err := a.Results.Matches(c.r.Context(), q)
	if err != nil {
		return err
	}
	if !c.caller.Has(access.Auditor) {
		for i := range page {
			page[i].Text = ""
		}
	}
	return c.respondPage("matches", page, next)
}
