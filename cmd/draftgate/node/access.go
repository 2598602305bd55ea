package node

import (
	"context"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/catalog"
	"github.com/draftgate/draftgate/adapters/datadir"
)

func (n *Node) openKeys() error {
	viewSecret, err := n.dir.Secret(datadir.ViewSecret)
	if n.Token = n.opts.Token; n.Token == "" && err == nil {
		n.Token, err = n.dir.Secret(datadir.AdminToken)
	}
	n.keys = access.New(n.Token, viewSecret)
	return err
}

// openCatalog loads every key, and only then lets NATS clients in: one that is
// refused twice stops reconnecting.
func (n *Node) openCatalog(ctx context.Context, ledger catalog.Ledger) (err error) {
	if n.catalog, err = catalog.Open(ctx, ledger, n.keys, n.opts.Config); err != nil || n.embedded == nil {
		return err
	}
	return n.embedded.Admit(n.keys)
}
