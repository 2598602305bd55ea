package action_test

import (
	"testing"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
)

// call is the last of a generation's calls to one tool.
type call struct {
	workspace, generation, operation, tool string
	arguments                              []string
}

func (c call) key(t *testing.T) string {
	calls := committed(t, domain.Key{Workspace: c.workspace, ID: c.generation}, c.operation, c.tool, c.arguments...).Original.ToolCalls
	return calls[len(calls)-1].IdempotencyKey
}

const forty = `{"amount":40,"to":"é"}`

// Ledgers and tools hold keys. If these change, an upgrade repeats effects.
func TestKeysNeverChange(t *testing.T) {
	if got := (call{"w", "g1", "invoice", "pay", []string{forty}}).key(t); got != "act_7b5nz3p0za9ycvdkfmz195e1wgr9jrj9836hvxfghdemj3ct7d1g" {
		t.Errorf("the key is %s", got)
	}
	if got := play(t, succeeded+"compensate").id; got != "act_7b5nz3p0za9ycvdkfmz195e1wgdm4g243tth24yk1qamnsvqpp30" {
		t.Errorf("a compensation's key is %s", got)
	}
}

func TestWhatAKeyDependsOn(t *testing.T) {
	// The calls of a group have one key, which no other group has. Call ids differ
	// between generations, and are the same within "g1".
	owners := map[string]string{}
	for name, group := range map[string][]call{
		"the payment": {
			{"w", "g1", "invoice", "pay", []string{forty}},
			{"w", "g2", "invoice", "pay", []string{`{"to":"\u00e9","amount":40.0}`}},
			{"w", "g3", "invoice", "pay", []string{`{"amount":1}`, `{"\u0061mount":4e1,"to":"é"}`}},
		},
		"its repeat": {
			{"w", "g1", "invoice", "pay", []string{forty, forty}},
			{"w", "g2", "invoice", "pay", []string{forty, `{"amount":1}`, `{"to":"é","amount":400e-1}`}},
		},
		"a hair more":        {{"w", "g1", "invoice", "pay", []string{`{"amount":40.000000000000000001,"to":"é"}`}}},
		"a string":           {{"w", "g1", "invoice", "pay", []string{`{"amount":"40","to":"é"}`}}},
		"another workspace":  {{"w2", "g1", "invoice", "pay", []string{forty}}},
		"another intent":     {{"w", "g1", "invoice2", "pay", []string{forty}}},
		"the caller's tool":  {{"w", "g1", "invoice", "look", []string{forty}}, {"w", "g2", "invoice", "look", []string{forty}}},
		"no intent":          {{"w", "g1", "", "pay", []string{forty}}},
		"no intent, retried": {{"w", "g2", "", "pay", []string{forty}}},
		"an intent like it":  {{"w", "g2", "g1", "pay", []string{forty}}},
		"the tool's own key": {{"w", "g1", "a", "bill", []string{`{"invoice":17}`}}, {"w", "g2", "b", "bill", []string{`{"invoice":17.0}`}}},
	} {
		first := group[0].key(t)
		for _, c := range group[1:] {
			if c.key(t) != first {
				t.Errorf("%s: %v has another key", name, c)
			}
		}
		if other, taken := owners[first]; taken {
			t.Errorf("%q and %q share a key", name, other)
		}
		owners[first] = name
	}
}

func TestOneIntentHasOneRegister(t *testing.T) {
	register := func(operation, tool, args string) string {
		return action.RegisterOf(call{"w", "g1", operation, tool, []string{args}}.key(t))
	}
	if r := register("a", "pay", forty); r == "" || r != register("a", "pay", `{}`) || r == register("b", "pay", forty) {
		t.Error("a register does not follow the operation")
	}
	if register("a", "bill", `{"invoice":17}`) != register("b", "bill", `{"invoice":"17"}`) {
		t.Error("a register does not follow the tool's key")
	}
	key := call{"w", "g1", "a", "pay", []string{forty}}.key(t)
	for _, id := range []string{"", "act_", key + "0", "x" + key[1:], key[:10] + "." + key[11:], key[:10] + "*" + key[11:]} {
		if got := action.RegisterOf(id); got != "" {
			t.Errorf("%q has the register %q", id, got)
		}
	}
}

func TestOnlyToolsWithRunAreOrdered(t *testing.T) {
	if s := committed(t, domain.Key{Workspace: "w", ID: "g"}, "a", "look", forty); len(s.Orders) > 0 {
		t.Errorf("got %+v", s.Orders)
	}
}

func TestADigestBindsArgumentsPolicyAndRound(t *testing.T) {
	digest := func(args, version string) string {
		d, s := newDesk(t), committed(t, domain.Key{Workspace: "w", ID: "g"}, "invoice", "pay", args)
		d.id, s.PolicyVersion = s.Orders[0].ID, version
		d.do(action.Enter{Generation: s, Order: s.Orders[0]})
		return d.action().Digest
	}
	base, reopened := digest(forty, "v1"), play(t, failed+"enter g2 40")
	if base != digest(forty, "v1") || base == digest(forty, "v2") || base == digest(`{"amount":41,"to":"é"}`, "v1") || reopened.action().Digest == reopened.first {
		t.Error("a digest does not follow what was shown")
	}
}
