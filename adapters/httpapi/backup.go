package httpapi

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/draftgate/draftgate/adapters/backup"
)

// backup streams the whole server. The ledger comes last, so that it knows every
// generation of which there is a draft.
func (a *API) backup(c *call) error {
	ctx, done := a.patient(c)
	defer done()
	last, err := a.Ledger.Last(ctx)
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/gzip")
	c.w.Header().Set("Draftgate-Last-Seq", strconv.FormatUint(last, 10))
	out := bufio.NewWriterSize(callWriter{c}, 64<<10)
	if err := a.writeBackup(ctx, out, last, c.caller.Own()); err != nil || out.Flush() != nil {
		if ctx.Err() == nil {
			a.Log.Warn("a backup broke off", "error", err)
		}
		panic(http.ErrAbortHandler)
	}
	a.Log.Info("a backup was taken", "key", c.caller.Name)
	return nil
}

// writeBackup gives the secrets to the server's own key alone. With them any other could
// act as that one, and make view tokens after it was revoked.
func (a *API) writeBackup(ctx context.Context, to io.Writer, last uint64, own bool) error {
	w, err := backup.NewWriter(to, time.Now())
	if err == nil && own {
		err = a.BackUpSecrets(w)
	}
	if err != nil {
		return err
	}
	if err := a.BackUpDrafts(ctx, w); err != nil {
		return err
	}
	if err := a.readMended(ctx, last, w.Record); err != nil {
		return err
	}
	return w.Close()
}
