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
	"github.com/draftgate/draftgate/domain/engine/dispatch"
	"github.com/draftgate/draftgate/domain/policy"
)

// Notifier posts notices to every endpoint. One that is down or slow neither delays
// the others nor makes them get a notice again.
type Notifier struct {
	client    *Client
	listeners []*listener
}

type listener struct {
	policy.Endpoint
	slots chan struct{}

	mu sync.Mutex
	// recent and older have the notices that it has taken. Each retry renews one, and
	// the rest are forgotten as the two maps take turns.
	recent, older map[string]bool
	turned        time.Time
}

const (
	maxNotices    = 32
	noticeTimeout = 10 * time.Second
	// memory is far longer than the pause between two tries.
	memory = 10 * time.Minute
)

// NewNotifier returns nil if there are no endpoints.
func NewNotifier(client *Client, endpoints []policy.Endpoint) dispatch.Notifier {
	if len(endpoints) == 0 {
		return nil
	}
	n := &Notifier{client: client}
	for _, to := range endpoints {
		n.listeners = append(n.listeners, &listener{Endpoint: to, slots: make(chan struct{}, maxNotices)})
	}
	return n
}

// Notify implements dispatch.Notifier.
func (n *Notifier) Notify(ctx context.Context, id string, a action.Action) error {
	body, err := json.Marshal(map[string]any{"type": "action." + a.State, "timestamp": a.UpdatedAt, "data": a.Public()}, json.Deterministic(true))
	if err != nil {
		return err
	}
	errs := make([]error, len(n.listeners))
	var posting sync.WaitGroup
	for i, l := range n.listeners {
		posting.Go(func() {
			if !l.has(id) {
				if err := l.post(ctx, n.client, id, body); err != nil {
					errs[i] = fmt.Errorf("notify[%d]: %w", i, err)
					return
				}
			}
			l.remember(id)
		})
	}
	posting.Wait()
	return errors.Join(errs...)
}

func (l *listener) post(ctx context.Context, client *Client, id string, body []byte) error {
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, noticeTimeout)
	defer cancel()
	reply, err := client.Do(ctx, Call{Method: http.MethodPost, URL: l.URL, Secret: l.Secret, ID: id, Body: body})
	if err == nil && finding(reply.Status) != action.Done {
		err = fmt.Errorf("it answered %d", reply.Status)
	}
	return err
}

func (l *listener) has(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.recent[id] || l.older[id]
}

func (l *listener) remember(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.turned) > memory {
		l.recent, l.older, l.turned = map[string]bool{}, l.recent, time.Now()
	}
	l.recent[id] = true
}
