package contract

import (
	"errors"
	"fmt"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// order commits a transfer, and returns its action's path and an approval of it.
func (c *client) order(id, operation string, amount int) (path, approval string) {
	c.Helper()
	view := c.answer(id, "committed",
		rig.Open(`{"policy":"pay","session":"till","principal":"payer","metadata":{"k":"v"},"operation":"`+operation+`"}`),
		fmt.Sprintf(`{"seq":1,"type":"delta","kind":"tool_call","call_id":"c1","name":"transfer","text":"{\"amount\":%d}"}`, amount),
		`{"seq":2,"type":"end","status":"completed"}`)
	return "/v1/actions/" + view.Get("actions.0.id").Str, `{"digest":"` + view.Get("actions.0.digest").Str + `","note":"fine"}`
}

func (c *client) await(action, state string) {
	c.Helper()
	if reply := c.call(200, "GET "+action+"?wait=30s", ""); reply.Get("state").Str != state {
		c.Fatalf("the action should be %s: %v", state, reply)
	}
}

func (c *client) actions() {
	paid, approval := c.order("paid", "first", 40)
	frames := c.begin(200, "GET /v1/generations/paid/draft", "")
	c.call(409, "POST "+paid+"/approve", `{"digest":"another"}`)
	c.call(409, "POST "+paid+"/compensate", "")
	c.call(409, "POST "+paid+"/resolve", `{"outcome":"failed"}`)
	c.call(200, "POST "+paid+"/approve", approval, actor)
	c.await(paid, "succeeded")
	frames()
	c.call(409, "POST "+paid+"/deny", "")

	// Another amount under the same intent names the earlier action.
	denied, _ := c.order("denied", "first", 41)
	c.call(200, "POST "+denied+"/deny", `{"note":"paid already"}`, actor)

	c.bank.Next(bank.Transfers, bank.Fault{Book: true, Drop: true})
	lost, approval := c.order("lost", "second", 42)
	c.call(200, "POST "+lost+"/approve", approval)
	c.await(lost, "unknown")
	c.call(200, "POST /v1/generations/lost/cancel", "")
	c.call(200, "POST "+lost+"/resolve", `{"outcome":"succeeded","result":{"receipt":"R"},"note":"on the statement"}`, actor)

	// While a refund is under way, what it undoes cannot be erased.
	c.bank.Next(bank.Refunds, bank.Fault{Book: true, Hold: true})
	c.call(200, "POST "+paid+"/compensate", `{"note":"wrong customer"}`, actor)
	c.call(409, "POST /v1/generations/paid/erase", "")
	c.call(409, "POST /v1/erasures", `{"principal":"payer"}`)
	rig.Check(c, rig.Eventually(func() error {
		if len(c.bank.Calls(bank.Refunds)) == 0 {
			return errors.New("the refund has not reached the bank")
		}
		return nil
	}))
	c.bank.Release()
	c.await(paid, "compensated")

	c.call(200, "GET "+paid+"/records", "")
	c.call(400, "GET "+paid+"?wait=soon", "")
	c.call(200, "GET /v1/actions", "")
	c.call(200, "GET /v1/actions?generation=paid&call_id=c1&state=compensated&wait=1s", "")
	c.call(400, "GET /v1/actions?state=nothing", "")
	for request, body := range map[string]string{
		"GET %s": "", "GET %s/records": "", "POST %s/approve": approval, "POST %s/deny": "", "POST %s/compensate": "", "POST %s/resolve": `{"outcome":"failed"}`,
	} {
		c.call(404, fmt.Sprintf(request, "/v1/actions/nothing"), body)
	}
}
