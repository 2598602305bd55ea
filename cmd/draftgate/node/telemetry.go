package node

import (
	"context"
	"net/http"

	"github.com/draftgate/draftgate/adapters/metrics"
	"github.com/draftgate/draftgate/domain/engine"
)

// telemetry returns the engine's observer, and a way to get the handler of /metrics once the engine runs.
func (n *Node) telemetry(ctx context.Context) (engine.Observer, func(*engine.Engine) http.Handler, error) {
	return nil, metrics.Handler, nil
}
