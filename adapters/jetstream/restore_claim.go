package jetstream

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

// restoringStream holds no message. It exists while a restore into external servers
// is unfinished, and its description says which.
const restoringStream = "DRAFTGATE_RESTORING"

// restored are the streams that must be empty for a restore.
var restored = []string{LedgerStream, DraftsStream, InboxStream, ShelfStream, SecretsStream}

// Claim is one restore's hold on external servers.
type Claim struct {
	api js.JetStream
	id  string
}

// NewClaim names a restore. Another attempt under the same id starts it over.
func NewClaim(nc *nats.Conn, id string) (Claim, error) {
	api, err := js.New(nc, js.WithDefaultTimeout(requestTimeout))
	return Claim{api, id}, err
}

// errRestoring says that external servers hold a part of a backup.
var errRestoring = errors.New("a restore into these NATS servers has not finished. " +
	"If it has died, run `draftgate restore` again with the same --data, or delete every stream named DRAFTGATE_*")

// CheckRestored fails while a restore is unfinished.
func CheckRestored(ctx context.Context, nc *nats.Conn) error {
	c, err := NewClaim(nc, "")
	if err == nil {
		_, err = c.held(ctx)
	}
	return err
}

// held fails if the claim is another restore's.
func (c Claim) held(ctx context.Context) (bool, error) {
	marker, err := c.api.Stream(ctx, restoringStream)
	switch {
	case errors.Is(err, js.ErrStreamNotFound):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("looking for an unfinished restore: %w", err)
	case marker.CachedInfo().Config.Description != c.id:
		return false, errRestoring
	}
	return true, nil
}

// Check fails unless the servers are empty, or hold only what an earlier attempt left.
func (c Claim) Check(ctx context.Context) error {
	if held, err := c.held(ctx); held || err != nil {
		return err
	}
	for _, name := range restored {
		s, err := c.api.Stream(ctx, name)
		if err == nil && s.CachedInfo().State.LastSeq > 0 {
			return fmt.Errorf("the NATS servers hold data already, in the stream %s; a restore goes over nothing", name)
		} else if err != nil && !errors.Is(err, js.ErrStreamNotFound) {
			return err
		}
	}
	return nil
}

// Take keeps nodes from starting until Release, and clears what an earlier attempt left.
func (c Claim) Take(ctx context.Context) error {
	if err := c.Check(ctx); err != nil {
		return err
	}
	if held, err := c.held(ctx); err != nil {
		return err
	} else if !held {
		return c.mark(ctx)
	}
	for _, name := range restored {
		if err := c.api.DeleteStream(ctx, name); err != nil && !errors.Is(err, js.ErrStreamNotFound) {
			return err
		}
	}
	return nil
}

// mark fails if another restore has got in first, since its description differs.
func (c Claim) mark(ctx context.Context) error {
	cfg := js.StreamConfig{Name: restoringStream, Description: c.id}
	if c.api.Conn().ConnectedClusterName() != "" {
		cfg.Replicas = min(3, len(c.api.Conn().Servers()))
	}
	_, err := c.api.CreateStream(ctx, cfg)
	return err
}

// Release lets nodes start.
func (c Claim) Release(ctx context.Context) error { return c.api.DeleteStream(ctx, restoringStream) }
