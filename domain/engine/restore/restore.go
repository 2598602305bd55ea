// Package restore keeps a backup from repeating what its lost server went on to do.
package restore

import (
	"cmp"
	"context"
	"time"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/ledger"
)

func loadRestores(ctx context.Context, l journal.Ledger) (ledger.Restores, error) {
	return l.Load(ctx, ledger.Restores{}.Next(time.Time{}))
}

// Recall says where backups were restored, and which operations that interrupted. None
// can be added while a node runs.
func Recall(ctx context.Context, l journal.Ledger) (ledger.Restores, action.Interrupted, error) {
	interrupted := action.Interrupted{}
	restores, err := loadRestores(ctx, l)
	for _, entry := range restores {
		var r struct {
			ledger.Header
			ledger.Restoration
		}
		err = cmp.Or(err, entry.Decode(&r, &r.Header))
		for _, operation := range r.Interrupted {
			interrupted[operation] = true
		}
	}
	return restores, interrupted, err
}
