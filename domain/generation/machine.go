// Package generation holds the rules of a generation's life.
//
// Table lists its transitions. Decide turns a command into the record to store,
// Evolve applies a stored record, and a State is nothing but the fold of Evolve
// over the generation's records in the ledger.
package generation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/looplab/fsm"

	"github.com/draftgate/draftgate/domain"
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

// Rule says from where a phase may be entered, and what that means.
type Rule struct {
	To   Phase
	From []Phase
	When string
}

// Table is the one definition of the machine. It begins at Received.
var Table = []Rule{
	{Buffered, []Phase{Received}, "a delta is accepted"},
	{Assembled, []Phase{Received, Buffered}, "terminal signal, nothing missing"},
	{Validated, []Phase{Assembled}, "guardrails, schemas and checks pass"},
	{Committed, []Phase{Validated}, "stored durably"},
	{Executed, []Phase{Committed}, "every action succeeded"},
	{Cancelled, []Phase{Received, Buffered, Assembled}, "asked to stop"},
	{Incomplete, []Phase{Received, Buffered}, "something is missing"},
	{Failed, []Phase{Received, Buffered, Assembled}, "an error"},
	{Expired, []Phase{Received, Buffered}, "out of time"},
}

// Phases lists every phase.
func Phases() []Phase {
	phases := []Phase{Received}
	for _, rule := range Table {
		phases = append(phases, rule.To)
	}
	return phases
}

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

// events is Table as fsm takes it. Each event is named after its destination.
var events = func() (events fsm.Events) {
	for _, rule := range Table {
		desc := fsm.EventDesc{Name: string(rule.To), Dst: string(rule.To)}
		for _, from := range rule.From {
			desc.Src = append(desc.Src, string(from))
		}
		events = append(events, desc)
	}
	return events
}()

// Walk checks that the machine allows a path. Each call builds a machine of its
// own and gives it a context that never ends, since a cancelled one wedges it.
func Walk(from Phase, path []Transition) error {
	machine := fsm.NewFSM(string(from), events, nil)
	for _, step := range path {
		if err := machine.Event(context.Background(), string(step.State)); err != nil {
			return fmt.Errorf("a generation cannot go from %s to %s: %w", machine.Current(), step.State, err)
		}
	}
	return nil
}

// Diagram draws Table in Mermaid's notation.
func Diagram() string {
	var b strings.Builder
	fmt.Fprintf(&b, "stateDiagram-v2\n    [*] --> %s\n", Received)
	for _, rule := range Table {
		for i, from := range rule.From {
			fmt.Fprintf(&b, "    %s --> %s", from, rule.To)
			if i == len(rule.From)-1 {
				b.WriteString(": " + rule.When)
			}
			b.WriteString("\n")
		}
	}
	return b.String()
}
