package httpapi

import (
	"cmp"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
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

func (c *call) respondLines(entries []ledger.Entry) error {
	var lines []byte
	for _, e := range entries {
		lines = e.AppendLine(lines)
	}
	c.w.Header().Set("Content-Type", "application/x-ndjson")
	_ = c.write(lines) // the client has gone
	return nil
}
