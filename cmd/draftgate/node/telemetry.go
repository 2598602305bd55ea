package node

import (
	"context"
	"net/http"
	"time"

	"github.com/draftgate/draftgate/adapters/telemetry"
	"github.com/draftgate/draftgate/domain/engine"
)

// lastSpans is how long Close waits for the collector.
const lastSpans = 3 * time.Second

// telemetry returns the engine's observer, and a way to get the handler of /metrics once the engine runs.
func (n *Node) telemetry(ctx context.Context) (*telemetry.Telemetry, func(*engine.Engine) http.Handler, error) {
	t, err := telemetry.New(ctx, n.opts.Log)
	if err != nil {
		return nil, nil, err
	}
	n.onClose(func() { within(lastSpans, t.Close) })
	return t, func(e *engine.Engine) http.Handler { return t.Handler(e.Stats) }, nil
}
