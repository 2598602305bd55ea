package domain

import "time"

// Limits bounds every buffer, queue and wait. Sizes are in bytes.
type Limits struct {
	// GapTimeout is how long later events wait for a missing seq.
	GapTimeout time.Duration
	// IdleTimeout is how long a generation may be silent.
	IdleTimeout time.Duration
	// Lifetime is how long a generation may stay open.
	Lifetime time.Duration

	// Event bounds one line of events.
	Event int
	// ProviderEvent bounds one event of a provider's SSE stream.
	ProviderEvent int
	// Request bounds the body of a request to the gateway.
	Request int
	// Bodies bounds the request bodies that one node holds at once.
	Bodies int64
	// Output bounds the text of all of a generation's deltas together.
	Output int
	// Items bounds the buffers of a generation.
	Items int
	// ReorderEvents and ReorderBytes bound what waits behind a missing seq.
	ReorderEvents int
	ReorderBytes  int
	// HoldBack bounds the text that a guardrail may withhold undecided.
	HoldBack int
	// JSONDepth bounds the nesting of arguments, structured output and schemas.
	JSONDepth int
	// OpenGenerations bounds the generations that one node holds open.
	OpenGenerations int

	// Inbox and Drafts cap the two streams of the same names on disk.
	Inbox  int64
	Drafts int64
}

// DefaultLimits returns the limits that apply unless configured otherwise.
func DefaultLimits() Limits {
	return Limits{
		GapTimeout:      30 * time.Second,
		IdleTimeout:     10 * time.Minute,
		Lifetime:        time.Hour,
		Event:           8 << 20,
		ProviderEvent:   32 << 20,
		Request:         128 << 20,
		Bodies:          512 << 20,
		Output:          4 << 20,
		Items:           4096,
		ReorderEvents:   65536,
		ReorderBytes:    8 << 20,
		HoldBack:        64 << 10,
		JSONDepth:       256,
		OpenGenerations: 50000,
		Inbox:           2 << 30,
		Drafts:          4 << 30,
	}
}
