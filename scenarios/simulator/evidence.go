package simulator

import (
	"time"

	"github.com/draftgate/draftgate/domain/ledger"
)

// Evidence is all that the checker sees: the ledger, and what the outside world has
// received. Each Seq is the length of the ledger at that moment.
type Evidence struct {
	Ledger  []ledger.Entry
	Calls   []*Call
	Stops   []Stop
	Notices []Notice
	End     time.Time
}

// Call is a line of the tool's log.
type Call struct {
	Key, Tool, Generation, Arguments, Compensates string
	// PolicyVersion is the one that its sender was started with.
	PolicyVersion string
	Left          time.Time
	Seq           uint64
	Effect        bool
}

// Stop is an answer to a cancel, a retraction or a denial. With a Digest, it said
// that this action was closed unsent. With a Generation, it said that nothing more is
// dispatched for it or, if Uncommitted, that it has no result.
type Stop struct {
	Digest      string
	Generation  string
	Uncommitted bool
	Seq         uint64
}

// Notice is one that was delivered.
type Notice struct {
	Key, Digest, State string
}
