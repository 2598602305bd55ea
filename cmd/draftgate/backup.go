package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/draftgate/draftgate/adapters/backup"
	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/adapters/datadir"
)

type backupCmd struct {
	remote
	File string `arg:"" help:"Where to save it. A file of that name is replaced only by a whole backup."`
}

func (c *backupCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	if info, err := os.Lstat(c.File); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; name the file to write", c.File)
	}
	folder := filepath.Dir(c.File)
	partial, err := os.CreateTemp(folder, filepath.Base(c.File)+".*.partial") // which only its owner can read
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	s, err := download(ctx, api, partial)
	if err := cmp.Or(ctx.Err(), err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if len(s.Problems) > 0 {
		c.File += ".damaged" // the last good backup is worth more than ever
	}
	if err := cmp.Or(os.Rename(partial.Name(), c.File), datadir.Sync(folder)); err != nil {
		return err
	}
	switch {
	case len(s.Problems) > 0:
		return fmt.Errorf("%w\nIt is saved as %s. `draftgate audit verify` lists every problem", unverified(s), c.File)
	case c.JSON:
		return t.json(map[string]any{"file": c.File, "last_seq": s.Last, "taken_at": s.TakenAt})
	}
	holds := "content and the server's secrets"
	if len(s.Secrets) == 0 {
		holds = "content, though not the secrets, which only the server's own key gets"
	}
	t.linef("Saved %s to %s. Keep it private: it holds %s.", count(s.Last, "ledger record"), c.File, holds)
	return nil
}

// download verifies a backup as it arrives.
func download(ctx context.Context, api *client.Client, to io.Writer) (*backup.Summary, error) {
	body, last, err := api.Backup(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	bar := newProgress("saving")
	defer bar.close()
	return backup.Check(io.TeeReader(body, to), func(seq uint64) { bar.show(seq, last) })
}

func unverified(s *backup.Summary) error {
	return fmt.Errorf("the ledger in the backup has %s, the first in %v", count(len(s.Problems), "problem"), s.Problems[0])
}
