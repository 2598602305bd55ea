package engine

import (
	"context"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/ledger"
)

// RegisterRecords returns the records of an action's register from the ledger itself.
func (e *Engine) RegisterRecords(ctx context.Context, ref action.Ref) ([]ledger.Entry, error) {
	key := deskOf(ref)
	if key.register == "" {
		return nil, nil
	}
	return e.cfg.Ledger.Load(ctx, ledger.Header{Workspace: key.workspace, Register: key.register})
}
