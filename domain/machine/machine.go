// Package machine makes one transition table serve as a looplab/fsm machine and as
// a diagram.
package machine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/looplab/fsm"
)

// Rule says from where a state may be entered, and what that means.
type Rule[S ~string] struct {
	To   S
	From []S
	When string
}

// Machine is a compiled table.
type Machine[S ~string] struct {
	start S
	table []Rule[S]
	// idle has machines that have been built, which costs far more than a walk.
	idle *sync.Pool
}

// New compiles a table. Each of fsm's events is named after its destination.
func New[S ~string](start S, table []Rule[S]) Machine[S] {
	m := Machine[S]{start: start, table: table}
	var events fsm.Events
	for _, rule := range table {
		desc := fsm.EventDesc{Name: string(rule.To), Dst: string(rule.To)}
		for _, from := range rule.From {
			desc.Src = append(desc.Src, string(from))
		}
		events = append(events, desc)
	}
	m.idle = &sync.Pool{New: func() any { return fsm.NewFSM(string(start), events, nil) }}
	return m
}

// States lists every state, in the order of the table.
func (m Machine[S]) States() []S {
	states := []S{m.start}
	for _, rule := range m.table {
		if !slices.Contains(states, rule.To) {
			states = append(states, rule.To)
		}
	}
	return states
}

// Walk checks that the table allows a path. The machine gets a context that never ends,
// since a cancelled one wedges it.
func (m Machine[S]) Walk(from S, path ...S) error {
	machine := m.idle.Get().(*fsm.FSM)
	defer m.idle.Put(machine)
	machine.SetState(string(from))
	for _, to := range path {
		if err := machine.Event(context.Background(), string(to)); err != nil {
			return fmt.Errorf("cannot go from %s to %s: %w", machine.Current(), to, err)
		}
	}
	return nil
}

// Diagram draws the table in Mermaid's notation.
func (m Machine[S]) Diagram() string {
	var b strings.Builder
	fmt.Fprintf(&b, "stateDiagram-v2\n    [*] --> %s\n", m.start)
	for _, rule := range m.table {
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
