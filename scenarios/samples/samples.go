// Package samples holds small inputs for the demo, for tests and for trying
// `draftgate ingest`. They were written for this purpose, and are no recordings.
package samples

import _ "embed" // for the files below

// Tool is the tool that Whole and Cut call.
const Tool = "refund"

var (
	// Whole is a complete Anthropic stream: two sentences, and a call that
	// refunds 49 euros.
	//
	//go:embed whole.sse
	Whole string

	// Cut is an OpenAI chat stream that stops inside a call's arguments, after the
	// first two digits of 1250.
	//
	//go:embed cut.sse
	Cut string

	// Events is a complete generation as draftgate's own events.
	//
	//go:embed events.ndjson
	Events string
)
