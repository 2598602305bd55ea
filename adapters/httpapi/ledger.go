package httpapi

import (
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// committed serves the feed. Its cursor is a record's sequence number.
func (a *API) committed(c *call) error {
	p := c.params()
	after, limit, wait := p.cursor("after"), p.limit(), p.wait()
	if p.err != nil {
		return p.err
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
	return c.respond(http.StatusOK, map[string]any{"records": records, "next": strconv.FormatUint(after, 10)})
}

// records serves one generation's chain, from the ledger itself.
func (a *API) records(c *call) error {
	entries, err := a.Engine.Records(c.r.Context(), c.key)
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
