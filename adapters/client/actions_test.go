package client_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestActionsArePagedAndAwaitedByCall(t *testing.T) {
	b := bank.New()
	tools := httptest.NewServer(b)
	t.Cleanup(tools.Close)
	t.Setenv("BANK_SECRET", b.Secret)
	s := rig.Node(t, fmt.Sprintf("policies: {default: {tools: {transfer: {run: {url: %q, secret_env: BANK_SECRET}}}}}", tools.URL+"/transfers"))
	c, ctx := must(client.New(s.URL, s.Token)), t.Context()

	const calls = 101 // one more than a page
	var events strings.Builder
	events.WriteString(rig.Open("{}") + "\n")
	for n := 1; n <= calls; n++ {
		fmt.Fprintf(&events, `{"seq":%d,"type":"delta","item":"%[1]d","kind":"tool_call","call_id":"call_%[1]d","name":"transfer","text":"{\"n\":%[1]d}"}`+"\n", n)
	}
	fmt.Fprintf(&events, `{"seq":%d,"type":"end","status":"completed"}`, calls+1)
	view := must(c.PostEvents(ctx, "g1", strings.NewReader(events.String())))

	listed := map[string]int{}
	waiting := c.Actions(ctx, client.ActionFilter{State: action.AwaitingApproval})
	for range 2 { // each pass starts from the first page
		for a, err := range waiting {
			check(err)
			listed[a.ID]++
		}
	}
	for _, a := range view.Actions {
		if listed[a.ID] != 2 {
			t.Errorf("two passes gave %s %d times", a.CallID, listed[a.ID])
		}
	}

	seventh := view.Actions[6]
	must(c.Approve(ctx, seventh.ID, seventh.Digest, client.By{Actor: "Mia"}))
	if a := must(c.WaitCall(ctx, "g1", "call_7")); a.State != action.Succeeded || string(a.Result) != `{"receipt":"R-1"}` || a.History[1].Actor != "Mia" {
		t.Errorf("the action is %+v", a)
	}
	if _, err := c.WaitCall(ctx, "g1", "call_0"); !domain.Is(err, domain.CodeNotFound) {
		t.Errorf("a call that was not made gives %v", err)
	}
}
