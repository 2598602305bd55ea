// Package generation holds the rules of a generation's life.
//
// Table lists its transitions. Decide turns a command into the record to store,
// Evolve applies a stored record, and a State is nothing but the fold of Evolve
// over the generation's records in the ledger.
package generation

import (
	"fmt"
	"slices"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/machine"
)

// Phase is a state of the machine.
type Phase string

// The phases, in the order of a generation's life.
const (
	Received   Phase = "received"
	Buffered   Phase = "buffered"
	Assembled  Phase = "assembled"
	Validated  Phase = "validated"
	Committed  Phase = "committed"
	Executed   Phase = "executed"
	Cancelled  Phase = "cancelled"
	Incomplete Phase = "incomplete"
	Failed     Phase = "failed"
	Expired    Phase = "expired"
)

// Table is the one definition of the machine. It begins at Received.
var Table = []machine.Rule[Phase]{
	{To: Buffered, From: []Phase{Received}, When: "a delta is accepted"},
	{To: Assembled, From: []Phase{Received, Buffered}, When: "terminal signal, nothing missing"},
	{To: Validated, From: []Phase{Assembled}, When: "guardrails, schemas and checks pass"},
	{To: Committed, From: []Phase{Validated}, When: "stored durably"},
	{To: Executed, From: []Phase{Committed}, When: "every action succeeded"},
	{To: Cancelled, From: []Phase{Received, Buffered, Assembled}, When: "asked to stop"},
	{To: Incomplete, From: []Phase{Received, Buffered}, When: "something is missing"},
	{To: Failed, From: []Phase{Received, Buffered, Assembled}, When: "an error"},
	{To: Expired, From: []Phase{Received, Buffered}, When: "out of time"},
}

// Reasons has draftgate's own words for each ending. Incomplete may also have a producer's.
var Reasons = map[Phase][]domain.Reason{
	Cancelled: {domain.Requested, domain.ClientGone},
	Incomplete: {
		domain.NoTerminal, domain.Gap, domain.ChecksumMismatch, domain.BrokenArguments, domain.Length, domain.Refused, domain.Interrupted,
	},
	Failed: {
		domain.ProviderError, domain.GuardrailBlocked, domain.GuardrailUnavailable, domain.SchemaViolation, domain.CheckFailed,
		domain.UndeclaredTool, domain.ConflictingEvent, domain.MalformedEvent, domain.LimitExceeded,
	},
	Expired: {domain.Idle, domain.Lifetime},
}

var compiled = machine.New(Received, Table)

// Phases lists every phase.
func Phases() []Phase { return compiled.States() }

// ParsePhase reads the name of a phase.
func ParsePhase(name string) (Phase, error) {
	if phases := Phases(); !slices.Contains(phases, Phase(name)) {
		return "", domain.Errorf(domain.CodeInvalid, "there is no state %.40q; the states are %v", name, phases)
	}
	return Phase(name), nil
}

// HasResult reports whether the phase lies at or past the commit.
func (p Phase) HasResult() bool { return p == Committed || p == Executed }

// Decided reports whether the generation has been committed or has ended.
func (p Phase) Decided() bool {
	return p.HasResult() || p == Cancelled || p == Incomplete || p == Failed || p == Expired
}

// Walk checks that the machine allows a path.
func Walk(from Phase, path []Transition) error {
	states := make([]Phase, len(path))
	for i, step := range path {
		states[i] = step.State
	}
	if err := compiled.Walk(from, states...); err != nil {
		return fmt.Errorf("a generation %w", err)
	}
	return nil
}

// Diagram draws Table in Mermaid's notation.
func Diagram() string { return compiled.Diagram() }
