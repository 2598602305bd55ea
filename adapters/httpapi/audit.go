package httpapi

import (
	"bufio"
	"context"
	"net/http"
	"strconv"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/audit"
	"github.com/draftgate/draftgate/domain/ledger"
)

// export streams records for the client to verify for itself: the server's own admin
// gets those of every workspace.
func (a *API) export(c *call) error {
	p := c.params()
	filter := audit.Filter{Workspace: c.caller.Workspace, Principal: p.Get("principal"), Since: p.time("since"), Until: p.time("until")}
	if p.err != nil {
		return p.err
	} else if p.Has("principal") && filter.Principal == "" { // an unset variable must not export everybody
		return domain.Errorf(domain.CodeInvalid, "principal is empty; leave it out to export every principal's records")
	}
	if serverWide().Admit(c.caller) == nil {
		filter.Workspace = ""
	}
	return a.streamLedger(c, filter)
}

func (a *API) ledger(c *call) error { return a.streamLedger(c, audit.Filter{}) }

// streamLedger reads the stream and not bbolt, so a slow client holds no transaction open.
func (a *API) streamLedger(c *call, filter audit.Filter) error {
	ctx, done := a.patient(c)
	defer done()
	last, err := a.Ledger.Last(ctx)
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/x-ndjson")
	c.w.Header().Set("Draftgate-Last-Seq", strconv.FormatUint(last, 10))
	out := bufio.NewWriterSize(callWriter{c}, 64<<10)
	x := audit.Exporter{Filter: filter, Write: func(line []byte) error { _, err := out.Write(line); return err }}
	if a.readMended(ctx, last, x.Add) != nil || x.Close() != nil || out.Flush() != nil {
		panic(http.ErrAbortHandler) // a body that ended cleanly would look like a ledger with records missing
	}
	return nil
}

// readMended hands over the ledger at least up to last, with bare records in the places
// of erased ones. Of a hole that no tombstone fills it gives the last place, with no data.
func (a *API) readMended(ctx context.Context, last uint64, each func(ledger.Entry) error) error {
	next := uint64(1)
	fill := func(before uint64) error {
		for next < before {
			bare, err := a.Results.Bare(ctx, next, before, 1024)
			if err != nil {
				return err
			} else if len(bare) == 0 {
				bare = []ledger.Entry{{Seq: before - 1}}
			}
			for _, e := range bare {
				if e.Seq > next && e.Data != nil {
					err = each(ledger.Entry{Seq: e.Seq - 1})
				}
				if err != nil {
					return err
				}
				err, next = each(e), e.Seq+1
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	// The second read makes sure of the tombstones for all holes that the first has met.
	for range 2 {
		err := a.Ledger.Read(ctx, next, func(e ledger.Entry) error {
			if err := fill(e.Seq); err != nil || e.Seq < next {
				return err
			}
			next = e.Seq + 1
			return each(e)
		})
		if err != nil {
			return err
		}
	}
	return fill(last + 1)
}
