package audit_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/audit"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// replayPayment commits a payment of 40 and has Mia approve it. forge may change each
// record of the register before it is sealed, and tamper after.
func replayPayment(t *testing.T, forge func(*action.Record), tamper func([]byte) []byte) audit.Replay {
	id, at := "act_"+strings.Repeat("a", 52), time.Unix(1, 0)
	s := generation.State{Key: domain.Key{Workspace: "w", ID: "g"}}
	var chain, register []ledger.Entry
	for _, c := range []generation.Command{generation.Open{At: at, PolicyVersion: "v1"}, generation.Commit{
		At: at, Progress: generation.Progress{Steps: []generation.Transition{{State: generation.Assembled}}},
		Output: generation.Result{ToolCalls: []generation.ToolCall{{Name: "pay", Arguments: []byte("40")}}},
		Orders: []generation.Order{{ID: id, Description: "Pay 40", Approval: action.ByPolicy, ApprovalTimeout: domain.Duration(time.Hour)}},
	}} {
		r, err := generation.Decide(s, c)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := r.Seal(ledger.Salt{})
		s, chain = generation.Evolve(s, *r), append(chain, ledger.Entry{Seq: uint64(r.N), Data: data})
	}
	g := action.NewRegister("w", action.RegisterOf(id))
	do := func(c action.Command) {
		r, err := g.Decide(id, c, at)
		if err != nil {
			t.Fatal(err)
		}
		forge(r)
		data, _ := r.Seal(ledger.Salt{})
		g.Apply(*r)
		register = append(register, ledger.Entry{Seq: uint64(r.N + 2), Data: tamper(data)})
	}
	do(action.Enter{Generation: s, Order: s.Orders[0]})
	do(action.Approve{Digest: g.Actions[id].Digest, By: generation.By{Actor: "Mia"}})
	r := audit.Refold("g", chain)
	r.Attach(map[string][]ledger.Entry{g.Name: register})
	return r
}

func TestAReplayHoldsActionsToTheirRegister(t *testing.T) {
	honest := func(*action.Record) {}
	r := replayPayment(t, honest, bytes.Clone)
	if a := r.Actions[0].Approvals[0]; len(r.Problems) > 0 || a.Actor != "Mia" || a.Description != "Pay 40" || a.PolicyVersion != "v1" {
		t.Errorf("got %+v, %v", a, r.Problems)
	}
	for want, r := range map[string]audit.Replay{
		"its content was changed": replayPayment(t, honest, func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("Mia"), []byte("Ben")) }),
		"not the call that was committed": replayPayment(t, func(r *action.Record) {
			if r.Call != nil {
				r.Call.Arguments = []byte("4000")
			}
		}, bytes.Clone),
		"cannot go from awaiting_approval to dispatched": replayPayment(t, func(r *action.Record) {
			if r.State == action.Ready {
				r.State = action.Dispatched
			}
		}, bytes.Clone),
	} {
		if got := fmt.Sprint(r.Problems); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
