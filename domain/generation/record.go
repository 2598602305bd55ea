package generation

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Record is one decision about a generation. It may carry several transitions,
// since each record costs a synced write.
type Record struct {
	Head
	Content
	ledger.Stored
}

// Head is the half of a record that holds nothing a user or a model wrote.
type Head struct {
	ledger.Header
	Transitions []Transition `json:"transitions,omitempty"`
	// Live says that the generation is fed by a connection, not from the inbox.
	Live bool `json:"live,omitzero"`
	// Node holds that connection, if there are several nodes.
	Node string `json:"node,omitzero"`
	// Relay names the key that asked for the generation through the gateway.
	Relay string `json:"relay,omitzero"`
	// Version numbers a committed result, from 1.
	Version int `json:"version,omitzero"`
	// LastSeq is the last event that the decision took into account.
	LastSeq int64  `json:"last_seq,omitzero"`
	Charge  Charge `json:"charge,omitzero"`
	// ActionIDs are those of the record's orders.
	ActionIDs []string `json:"action_ids,omitempty"`
	// Checks belong to an edit, which makes no transition.
	Checks []Check `json:"checks,omitempty"`
}

// Content is the half of a record that can be erased.
type Content struct {
	// Open is repeated in a committed record, so that it needs no other lookup.
	event.Open
	Provider
	// Draft identifies what viewers had been given. A short text could be guessed from it.
	Draft      draft.Mark `json:"draft,omitzero"`
	Violations []string   `json:"violations,omitempty"`
	Matches    []Match    `json:"matches,omitempty"`
	Result     *Result    `json:"result,omitzero"`
	// Orders make the committed record the outbox of its actions.
	Orders []Order `json:"actions,omitempty"`
	// Reason is why a version was retracted, or a producer's own word for an ending.
	Reason string `json:"reason,omitzero"`
	// Detail is that of the transition with which a generation ends.
	Detail string `json:"detail,omitzero"`
	By     By     `json:"by,omitzero"`
	ledger.Tombstone
}

// Charge counts against a key's quota: what is reserved in the first record, and
// what it came to in the deciding one.
type Charge struct {
	Key    string `json:"key"`
	Tokens int64  `json:"tokens"`
}

// Transition is one step of a generation's history.
type Transition struct {
	State  Phase         `json:"state"`
	At     time.Time     `json:"at"`
	Reason domain.Reason `json:"reason,omitzero"`
	Detail string        `json:"detail,omitzero"`
	// Checks are the rules that called out before this step.
	Checks []Check `json:"checks,omitempty"`
}

// Provider is what the provider said about its own answer.
type Provider struct {
	ProviderID   string         `json:"provider_id,omitzero"`
	FinishReason string         `json:"finish_reason,omitzero"`
	Usage        jsontext.Value `json:"usage,omitzero"`
}

// Seal encodes the record and sets its Hash.
func (r *Record) Seal(salt ledger.Salt) (data []byte, err error) {
	data, r.Hash, err = ledger.Seal(r.Head, r.Content, salt)
	return data, err
}

// Decode reads a stored record.
func Decode(e ledger.Entry) (r Record, err error) {
	r.Seq, r.Bare = e.Seq, e.Bare()
	err = e.Decode(&r, &r.Header)
	return r, err
}
