package generation

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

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
