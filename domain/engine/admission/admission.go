// Package admission bounds what callers can make a node hold. Work that has begun is
// never refused, so every queue is bounded where a generation opens.
package admission

import (
	"time"

	"github.com/draftgate/draftgate/domain"
)

const (
	// MaxOpening is how many opening records the ledger gets at once, from callers and
	// from the inbox each. The rest wait here, and so no decision waits behind them.
	MaxOpening = 256
	// LongestWait is how long a queue may stand before it counts as overload.
	LongestWait = 5 * time.Second
)

// Busy is a refusal for overload.
func Busy(why string) error {
	return domain.Errorf(domain.CodeOverloaded, "the server is overloaded: %s; try again shortly", why)
}
