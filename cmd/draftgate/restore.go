package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"time"

	"github.com/draftgate/draftgate/adapters/backup"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
)

type restoreCmd struct {
	File         string `arg:"" help:"The backup."`
	Data         string `help:"Data folder, which must be empty or new." default:"${data}"`
	AcceptDamage bool   `help:"Restore a ledger that does not verify, as far as it can be read."`
	clusterFlags
}

func (c *restoreCmd) Run(ctx context.Context, t *terminal) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })() // which ends a long read
	fromStart := func() io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }

	bar := newProgress("checking")
	s, err := backup.Check(fromStart(), func(seq uint64) { bar.show(seq, 0) })
	switch bar.close(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%s: %w", c.File, err)
	case len(s.Problems) > 0 && !c.AcceptDamage:
		return fmt.Errorf("%w\nUse an older backup, or add --accept-damage", unverified(s))
	}
	bar = newProgress("restoring")
	done, err := node.Restore{
		Data: c.Data, Cluster: c.cluster(), File: fromStart(), Backup: s,
		Progress: func(seq uint64) { bar.show(seq, s.Last) }, Log: logger(slog.LevelWarn),
	}.Run(ctx)
	if bar.close(); err != nil {
		return err
	}
	t.linef("Restored the ledger up to record %d, as of %s.", s.Last, s.TakenAt.Format(time.RFC3339))
	if done.Interrupted > 0 {
		t.linef("Ended %s as interrupted.", count(done.Interrupted, "open generation"))
	}
	if done.Unknown > 0 {
		t.linef("Left %s unknown; once the server runs, see `draftgate actions`.", count(done.Unknown, "unfinished action"))
	}
	return nil
}
