// Package event defines what a producer says about a generation, and reads it
// from its wire form: one JSON object a line.
//
// Provider dialects produce the same Delta and End values, so everything past
// this package is the same for every feed.
package event

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
)

// Type tells the three events apart.
type Type string

// The types of event.
const (
	TypeOpen  Type = "open"
	TypeDelta Type = "delta"
	TypeEnd   Type = "end"
)

// Event is one numbered event. The field that Type names is set.
type Event struct {
	Seq   int64
	Type  Type
	Open  *Open
	Delta Delta
	End   *End
}

// Who wrote a result.
const (
	SourceModel = "model"
	SourceHuman = "human"
)

// Open describes a generation. Every field is optional.
type Open struct {
	Policy        string `json:"policy,omitzero"`
	Session       string `json:"session,omitzero"`
	Principal     string `json:"principal,omitzero"`
	PromptVersion string `json:"prompt_version,omitzero"`
	Operation     string `json:"operation,omitzero"`
	// Parent is the generation that this one retries or rewrites.
	Parent string `json:"parent,omitzero"`
	Source string `json:"source,omitzero"`
	// Tools declares tools by name, each with the JSON Schema of its arguments.
	Tools map[string]jsontext.Value `json:"tools,omitempty"`
	// Schema, if set, requires the text to be JSON that fits it.
	Schema   jsontext.Value    `json:"schema,omitzero"`
	Metadata map[string]string `json:"metadata,omitempty"`
	// Sources are the texts against which a grounding rule holds the answer.
	Sources []string `json:"sources,omitempty"`
	// Traceparent is the caller's trace, as the W3C header of that name has it.
	Traceparent string `json:"traceparent,omitzero"`
}

// Kind is the sort of content in a buffer.
type Kind string

// The kinds of content.
const (
	Text      Kind = "text"
	Reasoning Kind = "reasoning"
	Refusal   Kind = "refusal"
	ToolCall  Kind = "tool_call"
)

// DefaultItem is the item of a delta that names none.
const DefaultItem = "0"

// Delta adds text to the buffer that Item and Kind name together.
type Delta struct {
	Item string
	Kind Kind
	// Text may begin or end inside a character; see Unquote and Joiner.
	Text string
	// CallID and Name belong to a tool call. Any of its deltas may bring them.
	CallID string
	Name   string
	// Last closes the buffer.
	Last bool
}

// Status is how a producer judges its own stream.
type Status string

// The statuses of an End.
const (
	Completed  Status = "completed"
	Incomplete Status = "incomplete"
	Failed     Status = "failed"
)

// End closes a generation's input.
type End struct {
	Status Status
	// Reason says why the status is not Completed.
	Reason domain.Reason
	// Detail gives the cause in a sentence that quotes no content. Only
	// dialects set it.
	Detail string
	// FinishReason is the provider's own word for the ending.
	FinishReason string
	ProviderID   string
	// Usage is the provider's own usage object.
	Usage jsontext.Value
	// SHA256 is the hex digest of every delta's text, joined in seq order.
	SHA256 string
}

// Storable returns the End without whatever a provider sent that cannot be stored.
// None of that bears on whether the answer is whole.
func (e End) Storable() *End {
	for _, text := range []*string{(*string)(&e.Reason), &e.Detail, &e.FinishReason, &e.ProviderID} {
		*text = strings.ToValidUTF8(*text, "\ufffd")
	}
	if len(e.Usage) > maxUsage || !e.Usage.IsValid() {
		e.Usage = nil
	}
	return &e
}

// Signalled reports whether the provider said that the stream is over, for
// better or worse. Otherwise it merely stopped.
func (e End) Signalled() bool {
	return e.Status == Completed || !slices.Contains([]domain.Reason{domain.NoTerminal, domain.Interrupted, domain.Gap, domain.ChecksumMismatch}, e.Reason)
}
