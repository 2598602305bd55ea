package action_test

import (
	"fmt"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
)

const (
	run      = `"run":{"url":"https://bank.example","secret_env":"S"}`
	payments = `{"tools":{"pay":{"approval":"args.amount > 100","approval_timeout":"1h",` + run + `},
		"bill":{"key":"args.invoice","approval":"false",` + run + `},"look":{}}}`
	timeout = 10 * time.Second
)

// committed is a generation that has committed calls to one tool.
func committed(t *testing.T, key domain.Key, operation, tool string, arguments ...string) generation.State {
	t.Helper()
	var spec policy.Spec
	must(t, json.Unmarshal([]byte(payments), &spec))
	p, err := policy.Compile("p", spec)
	must(t, err)
	s := generation.State{
		Key: key, Open: event.Open{Operation: operation}, PolicyVersion: p.Version, Original: new(generation.Result),
		History: []generation.Transition{{State: generation.Committed}},
	}
	contract, err := p.Contract(key.ID, s.Open, domain.DefaultLimits())
	must(t, err)
	for i, args := range arguments {
		s.Original.ToolCalls = append(s.Original.ToolCalls, generation.ToolCall{CallID: fmt.Sprint(key.ID, "_call", i), Name: tool, Arguments: []byte(args)})
	}
	orders, fault := action.Prepare(key, contract, s.Original.ToolCalls)
	if s.Orders = orders; fault != nil {
		t.Fatal(fault)
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// desk decides commands and keeps their records, as the engine does.
type desk struct {
	*testing.T
	register *action.Register
	entries  []ledger.Entry
	now      time.Time
	// id is the action that commands go to, and first the digest that it opened with.
	id, first string
}

func newDesk(t *testing.T) *desk {
	return &desk{T: t, register: action.NewRegister("w", "r"), now: time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)}
}

func (d *desk) action() action.Action { return d.register.Actions[d.id] }

// do describes the outcome, after checking that the ledger alone gives the state.
func (d *desk) do(c action.Command) string {
	d.Helper()
	r, err := d.register.Decide(d.id, c, d.now)
	if err != nil {
		return "error " + string(domain.Public(err).Code)
	} else if r == nil {
		return "nothing"
	}
	data, err := r.Seal(ledger.Salt{})
	must(d.T, err)
	r.Seq = uint64(len(d.entries) + 1)
	d.entries = append(d.entries, ledger.Entry{Seq: r.Seq, Data: data})
	d.register.Apply(*r)
	folded := action.NewRegister("w", "r")
	if must(d.T, folded.Fold(d.entries)); !reflect.DeepEqual(folded, d.register) {
		d.Fatalf("the records give\n%+v, but the register was\n%+v", folded, d.register)
	}
	if d.id = r.Action; r.State == "" {
		return "noted"
	}
	return string(r.State)
}

// enter takes in a generation's payments, and describes the outcome of the last.
func (d *desk) enter(id, operation string, amounts ...string) (outcome string) {
	d.Helper()
	var arguments []string
	for _, amount := range amounts {
		arguments = append(arguments, `{"amount":`+amount+`}`)
	}
	s := committed(d.T, domain.Key{Workspace: "w", ID: id}, operation, "pay", arguments...)
	for _, order := range s.Orders {
		d.id = order.ID
		outcome = d.do(action.Enter{Generation: s, Order: order})
	}
	if d.first == "" {
		d.first = d.action().Digest
	}
	if outcome == string(action.AwaitingApproval) {
		outcome += " " + d.action().Approval.Reason
	}
	return outcome
}

var findings = map[string]action.Finding{
	"unclear": action.Unclear, "pending": action.Pending, "done": action.Done,
	"declined": action.Declined, "barred": action.Barred, "not_sent": action.NotSent,
}

// step carries out one step of a script. "first" after a command aims it at the
// first digest or the first attempt, and "old" dates it two seconds back.
func (d *desk) step(verb string, words []string) string {
	d.Helper()
	a, arg, last := d.action(), "", ""
	if len(words) > 0 {
		arg, last = words[0], words[len(words)-1]
	}
	asked := d.now
	switch last {
	case "first":
		a.Digest, a.Attempt = d.first, action.Attempt{Token: "1"}
	case "old":
		asked = asked.Add(-2 * time.Second)
	}
	outcome := action.Outcome{Finding: findings[arg]}
	switch verb {
	case "enter":
		return d.enter(arg, "invoice", words[1:]...)
	case "wait":
		pause, err := time.ParseDuration(arg)
		must(d.T, err)
		d.now = d.now.Add(pause)
		return ""
	case "original":
		d.id = a.Compensates
		return string(d.action().State)
	}
	command, ok := map[string]action.Command{
		"approve":    action.Approve{Digest: a.Digest},
		"deny":       action.Deny{Digest: a.Digest},
		"expire":     action.Expire{},
		"refuse":     action.Refuse{Digest: a.Digest},
		"withdraw":   action.Withdraw{Generation: arg},
		"dispatch":   action.Dispatch{Seen: a, Token: strconv.Itoa(d.dispatches() + 1), Timeout: timeout, Idempotent: arg == "idempotent"},
		"settle":     action.Settle{Token: a.Attempt.Token, Outcome: outcome},
		"status":     action.Reconcile{AskedAt: asked, Outcome: outcome},
		"resolve":    action.Resolve{AskedAt: asked, Outcome: action.State(arg)},
		"compensate": action.Compensate{},
		"notified":   action.Notified{Notice: a.Notice()},
	}[verb]
	if !ok {
		d.Fatalf("there is no step %q", verb)
	}
	return d.do(command)
}

func (d *desk) dispatches() (n int) {
	for _, step := range d.action().History {
		if step.State == action.Dispatched {
			n++
		}
	}
	return n
}
