package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/policy"
)

// Notifier posts notices to every endpoint. If one fails, all get the notice again,
// under the same webhook-id.
type Notifier struct {
	client    *Client
	endpoints []policy.Endpoint
	slots     chan struct{}
}

const (
	maxNotices    = 32
	noticeTimeout = 10 * time.Second
)

// NewNotifier returns nil if there are no endpoints.
func NewNotifier(client *Client, endpoints []policy.Endpoint) engine.Notifier {
	if len(endpoints) == 0 {
		return nil
	}
	return &Notifier{client, endpoints, make(chan struct{}, maxNotices)}
}

// Notify implements engine.Notifier.
func (n *Notifier) Notify(ctx context.Context, id string, a action.Action) error {
	body, err := json.Marshal(map[string]any{"type": "action." + a.State, "timestamp": a.UpdatedAt, "data": a.Public()}, json.Deterministic(true))
	if err != nil {
		return err
	}
	select {
	case n.slots <- struct{}{}:
		defer func() { <-n.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, noticeTimeout)
	defer cancel()
	errs := make([]error, len(n.endpoints))
	var posting sync.WaitGroup
	for i, to := range n.endpoints {
		posting.Go(func() {
			reply, err := n.client.Do(ctx, Call{Method: http.MethodPost, URL: to.URL, Secret: to.Secret, ID: id, Body: body})
			if errs[i] = err; err == nil && finding(reply.Status) != action.Done {
				errs[i] = fmt.Errorf("notify[%d] answered %d", i, reply.Status)
			}
		})
	}
	posting.Wait()
	return errors.Join(errs...)
}
