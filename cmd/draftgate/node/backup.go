package node

import (
	"context"
	"errors"
	"io/fs"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/adapters/backup"
	"github.com/draftgate/draftgate/adapters/datadir"
	"github.com/draftgate/draftgate/adapters/httpapi"
	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/adapters/secret"
)

// checkRestored fails if external servers hold only a part of a backup.
func (n *Node) checkRestored(ctx context.Context, nc *nats.Conn) error {
	if n.embedded != nil {
		return nil
	}
	return jetstream.CheckRestored(ctx, nc)
}

func (n *Node) offerBackups(api *httpapi.API, streams *jetstream.Streams) {
	api.BackUpSecrets = func(w *backup.Writer) error {
		for _, name := range datadir.Secrets {
			value, err := secret.File(n.dir.Path(name))
			if err == nil {
				err = w.Secret(name, value)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // the admin key may be in the environment
				return err
			}
		}
		return nil
	}
	api.BackUpDrafts = func(ctx context.Context, w *backup.Writer) error { return streams.Frames.Dump(ctx, w.Frame) }
	api.Restores = api.Engine.Restores
}
