package erasure

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Index is what erasing needs of the projection. A header here only names a chain:
// a generation's, or that of a screened request.
type Index interface {
	engine.Results
	OfPrincipal(workspace, principal string) ([]ledger.Header, error)
	// Older lists chains that began before a time and are not erased, oldest first,
	// from the cursor after on.
	Older(than time.Time, after []byte, limit int) (chains []ledger.Header, next []byte, err error)
	// Unswept lists chains with a tombstone that no ledger.Swept record names, and
	// IsUnswept tells of one tombstone.
	Unswept(limit int) ([]ledger.Header, error)
	IsUnswept(tombstone uint64) (bool, error)
	// Slates lists the ledger.Slated records that no ledger.Swept record names.
	Slates() ([]ledger.Entry, error)
	// Scrub returns once the projection's file holds nothing that the tombstones
	// projected so far replace.
	Scrub() error
}

// Shredder removes messages from the logs, and their bytes from the disk. It can be
// asked again for what is gone, in whole or in part.
type Shredder interface {
	// ShredEvents removes the events and frames of generations. again must be set if
	// it may have been asked for one of them before, and makes it search further.
	ShredEvents(ctx context.Context, keys []domain.Key, again bool) error
	// ShredRecords removes ledger records, the newest first.
	ShredRecords(ctx context.Context, seqs []uint64) error
}
