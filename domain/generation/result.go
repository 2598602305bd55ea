package generation

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
)

// Result is an output that may be relied on.
type Result struct {
	Version int    `json:"version"`
	Source  string `json:"source"`
	Digest  string `json:"digest"`
	Text    string `json:"text"`
	// JSON is the text as a value, if a schema applies.
	JSON      jsontext.Value `json:"json,omitzero"`
	Reasoning string         `json:"reasoning,omitzero"`
	ToolCalls []ToolCall     `json:"tool_calls"`
}

// ToolCall is a whole, validated call.
type ToolCall struct {
	CallID    string         `json:"call_id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	// IdempotencyKey is the same for the same call under the same intent.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
}

// Order asks for a committed call to be carried out by draftgate.
type Order struct {
	// ID is the call's idempotency key, and so the id of its action.
	ID string `json:"id"`
	// Call is its index in the result's tool calls.
	Call        int    `json:"call"`
	Description string `json:"description"`
	// Approval says why a person must approve it, as far as the generation can tell.
	Approval        string          `json:"approval,omitzero"`
	ApprovalTimeout domain.Duration `json:"approval_timeout"`
}

// digest covers the text and the calls. Without calls it is the text's SHA-256.
func (r Result) digest() string {
	h := sha256.New()
	h.Write([]byte(r.Text))
	for _, call := range r.ToolCalls {
		h.Write([]byte("\xff" + call.Name + "\xff")) // 0xFF is never part of UTF-8
		h.Write(call.Arguments)
	}
	return "sha256:" + hex.EncodeToString(h.Sum(nil))
}

// Draft is what a viewer would have seen of this result.
func (r Result) Draft() (d draft.Draft) {
	d.AddText(event.DefaultItem, event.Reasoning, []byte(r.Reasoning))
	d.AddText(event.DefaultItem, event.Text, []byte(r.Text))
	for i, call := range r.ToolCalls {
		d.AddCall(strconv.Itoa(i), call.CallID, call.Name)
	}
	return d
}
