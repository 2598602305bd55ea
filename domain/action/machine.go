// Package action holds the rules by which one intent has one effect.
//
// A committed call to a tool that draftgate runs is an order. Orders with the same
// workspace, tool and intent go to one Register, which is a chain in the ledger,
// so approving, cancelling and dispatching all contend on a single compare-and-set.
// There an order becomes an Action, or joins the equal one that exists already.
package action

import (
	"slices"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/machine"
)

// State is where an action stands.
type State string

// The states.
const (
	AwaitingApproval State = "awaiting_approval"
	Ready            State = "ready"
	Dispatched       State = "dispatched"
	Succeeded        State = "succeeded"
	Failed           State = "failed"
	Unknown          State = "unknown"
	Denied           State = "denied"
	Cancelled        State = "cancelled"
	Expired          State = "expired"
	Compensated      State = "compensated"
)

// Table is the one definition of the machine. An action that needs no approval
// begins at Ready.
var Table = []machine.Rule[State]{
	{To: Ready, From: []State{AwaitingApproval}, When: "approved"},
	{To: Dispatched, From: []State{Ready}, When: "about to be sent"},
	{To: Succeeded, From: []State{Failed, Unknown, Dispatched}, When: "the tool says so"},
	{To: Succeeded, From: []State{Ready, AwaitingApproval}, When: "a late answer to an earlier round"},
	{To: Failed, From: []State{Ready, Unknown, Dispatched}, When: "known to have had no effect"},
	{To: Unknown, From: []State{Dispatched}, When: "no clear answer"},
	{To: Unknown, From: []State{Ready, AwaitingApproval}, When: "a backup was restored"},
	{To: Ready, From: []State{Dispatched}, When: "it never left"},
	{To: Dispatched, From: []State{Unknown}, When: "the tool is idempotent"},
	{To: Denied, From: []State{AwaitingApproval}, When: "denied"},
	{To: Cancelled, From: []State{Dispatched, Ready, AwaitingApproval}, When: "stopped before it left"},
	{To: Expired, From: []State{AwaitingApproval}, When: "nobody decided"},
	{To: Compensated, From: []State{Succeeded}, When: "undone"},
	{To: AwaitingApproval, From: []State{Failed, Cancelled, Expired, Denied}, When: "asked for again"},
}

// Machine is Table, compiled.
var Machine = machine.New(AwaitingApproval, Table)

// ParseState reads the name of a state.
func ParseState(name string) (State, error) {
	if states := Machine.States(); !slices.Contains(states, State(name)) {
		return "", domain.Errorf(domain.CodeInvalid, "there is no state %.40q; the states of an action are %v", name, states)
	}
	return State(name), nil
}

// Void reports whether the action ended with no effect, and so may be reopened.
func (s State) Void() bool { return s == Failed || s == Denied || s == Cancelled || s == Expired }

// Settled reports whether nothing more will happen unless someone asks for it.
func (s State) Settled() bool { return s.Void() || s == Succeeded || s == Compensated }

// Final reports whether a state frame is a draft's last: the generation is decided,
// and all of its actions have settled.
func Final(s draft.Status) bool {
	return generation.Phase(s.State).Decided() && !slices.ContainsFunc(s.Actions, func(a draft.Action) bool { return !State(a.State).Settled() })
}
