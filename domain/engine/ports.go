package engine

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine/dispatch"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/policy"
)

// Message is one write to the inbox: events, one a line.
type Message struct {
	Key  domain.Key
	Data []byte
	// Pos is its position in the inbox, which means nothing after a restart. On the
	// shelf it is 0.
	Pos uint64
	At  time.Time
}

// Inbox holds raw events until their generation is decided.
type Inbox interface {
	Append(ctx context.Context, key domain.Key, lines []byte) (pos uint64, err error)
	// Follow hands every message, old and new, to fold in order until ctx ends.
	Follow(ctx context.Context, fold func(Message)) error
	// Last is the position of the newest message, or 0 if the inbox is empty.
	Last(ctx context.Context) (uint64, error)
	// Trim drops the messages before pos.
	Trim(ctx context.Context, pos uint64) error
	// Size is what counts against limits.inbox, in bytes.
	Size(ctx context.Context) (int64, error)

	// Shelve copies these generations' messages before pos to the shelf, which no Trim touches.
	Shelve(ctx context.Context, pos uint64, keys map[domain.Key]bool) error
	// Shelved hands what is on the shelf to fold, each generation's in order. Some
	// may come twice, or again from Follow.
	Shelved(ctx context.Context, fold func(Message)) error
	// Release clears the shelf of what Shelve and Shelved have met, but for these generations.
	Release(ctx context.Context, except map[domain.Key]bool) error
}

// Results is the ledger's projection, from which the engine reads whatever it no
// longer holds.
type Results interface {
	dispatch.Results
	Has(key domain.Key) (bool, error)
	// State fails with CodeNotFound for an unknown key.
	State(key domain.Key) (generation.State, error)
	Undecided() ([]generation.State, error)
	// Unsettled lists the actions that have not settled, and the generations with an
	// order that is not in its register yet.
	Unsettled() (actions []action.Ref, outbox []domain.Key, err error)
	// Reach is Await, and hurries the projection.
	Reach(ctx context.Context, seq uint64) error
	// Sync returns once every record that any node has stored is projected.
	Sync(ctx context.Context) error
}

// Checker gets the verdict of a rule that calls out.
type Checker interface {
	// Check fails if there is no verdict. The error goes into the generation's
	// history, so it quotes no content, secret or URL.
	Check(ctx context.Context, rule policy.Guardrail, q callout.Question) (callout.Answer, error)
}

// Observer hears of each decision that this node has stored. It must not block.
type Observer interface {
	dispatch.Observer
	// Decided gets a generation that has just been committed, has ended or was edited.
	Decided(s generation.State)
}

// Drafts carries drafts to viewers.
type Drafts interface {
	// Begin sets up a generation's stage. Viewers already have shown.
	Begin(key domain.Key, shown draft.Draft) Stage
	// Recall returns the draft of a generation that has no stage.
	Recall(ctx context.Context, s generation.State) (draft.Draft, error)
}

// Stage is where one generation's draft is shown.
type Stage interface {
	// Show must not block: it is called for every delta.
	Show(d draft.Draft, status draft.Status)
	// Flush sends what has been shown at once, and returns its cursor.
	Flush() int
	// Leave closes the stage without a last word. Viewers look for the draft anew.
	Leave()
	// End shows the final draft and state, and returns once they are stored.
	End(ctx context.Context, d draft.Draft, status draft.Status)
}
