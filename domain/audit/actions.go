package audit

import (
	"bytes"
	"fmt"
	"time"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Action is an action as its register's records alone give it.
type Action struct {
	action.Action
	Approvals []Approval `json:"approvals"`
}

// Approval says who approved what. Each round of an action has at most one.
type Approval struct {
	At time.Time `json:"at"`
	generation.By
	Description   string `json:"description"`
	Digest        string `json:"digest"`
	PolicyVersion string `json:"policy_version"`
}

// Ordered lists the ids of the actions that the generation ordered.
func (r *Replay) Ordered() (ids []string) {
	for _, order := range r.state.Orders {
		ids = append(ids, order.ID)
	}
	return ids
}

// Attach verifies and folds the registers of the ordered actions, given by name.
func (r *Replay) Attach(registers map[string][]ledger.Entry) {
	type folded struct {
		*action.Register
		approvals map[string][]Approval
	}
	byName := map[string]folded{}
	var actions []action.Action
	for _, order := range r.state.Orders {
		name := action.RegisterOf(order.ID)
		g, done := byName[name]
		if !done {
			g.Register = action.NewRegister(r.state.Key.Workspace, name)
			g.approvals = r.fold(g.Register, ledger.Mend(registers[name]))
			byName[name] = g
		}
		a := g.Actions[order.ID]
		if _, entered := a.Claim(r.ID); !entered {
			r.report("the register of action " + order.ID + " does not have its order")
			continue
		}
		if s := r.state; a.Generation == r.ID && len(a.Arguments) > 0 && s.Original != nil && order.Call < len(s.Original.ToolCalls) {
			if call := s.Original.ToolCalls[order.Call]; call.Name != a.Tool || !bytes.Equal(call.Arguments, a.Arguments) {
				r.report("action " + a.ID + " is not the call that was committed")
			}
		}
		actions = append(actions, a)
		r.Actions = append(r.Actions, Action{a.Public(), g.approvals[a.ID]})
		if undo, ok := g.Actions[a.Compensation.ID]; ok {
			r.Actions = append(r.Actions, Action{Action: undo.Public()})
		}
	}
	s := action.Attach(r.state, actions)
	r.State, r.Transitions = s.Phase(), s.History
}

// fold checks each step against the state machine, and returns the approvals by action.
func (r *Replay) fold(g *action.Register, entries []ledger.Entry) map[string][]Approval {
	problems, chain := verify(entries), g.Header(time.Time{}).Chain()
	r.Problems, r.Records = append(r.Problems, problems...), r.Records+len(entries)
	approvals := map[string][]Approval{}
	for _, e := range entries {
		rec, err := action.Decode(e)
		before := g.Actions[rec.Action]
		opensReady := rec.Digest != "" && rec.State == action.Ready && (before.State == "" || rec.Compensates != "")
		switch {
		case err != nil:
		case rec.Chain() != chain:
			err = fmt.Errorf("it is a record of %s", rec.Chain())
		case before.State == "" && rec.Digest == "" && rec.Type != ledger.Erased:
			err = fmt.Errorf("action %s was never opened", rec.Action)
		case rec.State != "" && !opensReady && (before.State != "" || rec.State != action.AwaitingApproval):
			err = action.Machine.Walk(before.State, rec.State)
		}
		if err != nil && len(problems) == 0 {
			r.Problems = append(r.Problems, ledger.Problem{Seq: e.Seq, Chain: chain, What: err.Error()})
		}
		if before.State == action.AwaitingApproval && rec.State == action.Ready {
			approvals[rec.Action] = append(approvals[rec.Action], Approval{rec.At, rec.By, before.Description, before.Digest, rec.PolicyVersion})
		}
		if rec.Type == ledger.Action {
			g.Apply(rec)
		}
	}
	return approvals
}
