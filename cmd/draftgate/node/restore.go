package node

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/adapters/backup"
	"github.com/draftgate/draftgate/adapters/datadir"
	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine/restore"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/projections/results"
)

// Restore puts a backup into an empty data folder, and with a Cluster its streams
// into empty external servers. Neither can be served until it has finished.
type Restore struct {
	Data    string
	Cluster Cluster
	// Backup is what backup.Check has made of File.
	File     io.Reader
	Backup   *backup.Summary
	Progress func(seq uint64)
	Log      *slog.Logger
}

// Run starts no engine, so it calls nobody.
func (r Restore) Run(ctx context.Context) (done restore.Reckoning, err error) {
	dir, err := datadir.Open(r.Data)
	if err != nil {
		return done, err
	}
	defer dir.Close()
	id, err := dir.RestoreID()
	if err != nil {
		return done, err
	}
	if r.Cluster.URL == "" {
		done, err = r.embedded(ctx, dir, id)
	} else {
		done, err = r.external(ctx, dir, id)
	}
	if err != nil {
		return done, err
	}
	return done, dir.FinishRestore()
}

func (r Restore) embedded(ctx context.Context, dir *datadir.Dir, id string) (done restore.Reckoning, err error) {
	if err := dir.BeginRestore(id); err != nil {
		return done, err
	}
	// FinishRestore syncs once, for all records.
	server, err := jetstream.StartServer(jetstream.ServerConfig{Dir: r.Data, Unsynced: true, Log: r.Log})
	if err != nil {
		return done, err
	}
	defer server.Close()
	nc, err := server.Dial()
	if err != nil {
		return done, err
	}
	defer nc.Close()
	return r.fill(ctx, dir, nc)
}

func (r Restore) external(ctx context.Context, dir *datadir.Dir, id string) (done restore.Reckoning, err error) {
	nc, err := r.Cluster.Dial(r.Log)
	if err != nil {
		return done, err
	}
	defer nc.Close()
	claim, err := jetstream.NewClaim(nc, id)
	if err != nil {
		return done, err
	}
	for _, step := range []func() error{
		func() error { return jetstream.Inspect(ctx, nc, domain.Limits{}, r.Log) },
		func() error { return claim.Check(ctx) }, // so that a refusal leaves the folder as it was
		func() error { return dir.BeginRestore(id) },
		func() error { return claim.Take(ctx) },
	} {
		if err := step(); err != nil {
			return done, err
		}
	}
	dir.Share(func(name, own string) (string, error) { return jetstream.ShareSecret(ctx, nc, name, own) })
	if done, err = r.fill(ctx, dir, nc); err != nil {
		return done, err
	}
	return done, claim.Release(ctx)
}

func (r Restore) fill(ctx context.Context, dir *datadir.Dir, nc *nats.Conn) (done restore.Reckoning, err error) {
	if err := r.keepSecrets(dir); err != nil {
		return done, err
	}
	// The first start gives the streams their limits.
	streams, err := jetstream.Patiently(ctx, nc, func(ctx context.Context) (*jetstream.Streams, error) {
		return jetstream.Setup(ctx, nc, domain.Limits{}, 0)
	})
	if err != nil {
		return done, err
	}
	loader := streams.NewLoader(ctx)
	if err := r.Backup.Copy(r.File, loader, r.Progress); err != nil {
		return done, err
	}
	if err := loader.Close(r.Backup.Last); err != nil {
		return done, err
	}
	store, err := results.Open(ctx, dir.Path(datadir.Projections), streams.Ledger, r.Log)
	if err != nil {
		return done, err
	}
	done, err = restore.Reckon(ctx, streams.Ledger, store, drafts.New(streams.Frames, r.Log), r.Backup.TakenAt)
	return done, errors.Join(err, store.Close())
}

// keepSecrets goes by the names that it knows, and not by those in the file.
func (r Restore) keepSecrets(dir *datadir.Dir) error {
	for _, name := range datadir.Secrets {
		value := r.Backup.Secrets[name]
		if err := os.RemoveAll(dir.Path(name)); err != nil {
			return err
		} else if value == "" {
			continue
		}
		if err := os.WriteFile(dir.Path(name), []byte(value+"\n"), 0o600); err != nil {
			return err
		}
		if agreed, err := dir.Secret(name); err != nil || agreed != value {
			return cmp.Or(err, errors.New("a node has started on these NATS servers meanwhile; stop it, and restore again"))
		}
	}
	return nil
}
