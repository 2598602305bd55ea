package main

import (
	"context"
	"log/slog"
	"path/filepath"

	"github.com/draftgate/draftgate/adapters/datadir"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
)

type rebuildCmd struct {
	Data string `help:"Data folder." default:"${data}"`
}

func (c *rebuildCmd) Run(ctx context.Context, t *terminal) error {
	records, err := node.Rebuild(ctx, c.Data, logger(slog.LevelWarn))
	if err == nil {
		t.linef("Rebuilt %s from %s.", filepath.Join(c.Data, datadir.Projections), count(records, "ledger record"))
	}
	return err
}
