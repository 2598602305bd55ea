package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/draftgate/draftgate/adapters/datadir"
	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/projections/results"
)

// Rebuild replaces the bbolt file of a stopped server with one made from its
// ledger, and returns the number of records. It starts no engine, so it decides
// nothing and calls nobody.
func Rebuild(ctx context.Context, data string, log *slog.Logger) (records uint64, err error) {
	if _, err := os.Stat(filepath.Join(data, datadir.Streams)); err != nil {
		return 0, fmt.Errorf("%s holds no ledger; name the server's data folder with --data", data)
	}
	n := &Node{opts: Options{Data: data, Log: log}}
	defer func() { err = errors.Join(err, n.Close()) }()
	if err := n.openData(); err != nil {
		return 0, err
	}
	nc, err := n.startNATS()
	if err != nil {
		return 0, err
	}
	ledger, err := jetstream.OpenLedger(ctx, nc)
	if err != nil {
		return 0, err
	}
	if err := results.Remove(n.dir.Path(datadir.Projections)); err != nil {
		return 0, err
	}
	store, err := n.openResults(ctx, ledger)
	if err != nil {
		return 0, err
	}
	return store.Position(), nil
}
