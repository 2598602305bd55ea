package simulator

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
)

// record is the checker's own reading of a ledger record.
type record struct {
	seq           uint64
	Type          string `json:"type"`
	Generation    string `json:"generation"`
	PolicyVersion string `json:"policy_version"`

	Spec struct {
		Tools map[string]toolSpec `json:"tools"`
	} `json:"spec"`

	Operation string `json:"operation"`
	Result    struct {
		ToolCalls []committedCall `json:"tool_calls"`
	} `json:"result"`

	Action      string `json:"action"`
	State       string `json:"state"`
	Digest      string `json:"digest"`
	Claimant    string `json:"claimant"`
	Compensates string `json:"compensates"`
	Attempt     struct {
		Deadline time.Time `json:"deadline"`
	} `json:"attempt"`
	Call struct {
		Approval struct {
			ExpiresAt time.Time `json:"expires_at"`
		} `json:"approval"`
	} `json:"call"`
	By struct {
		Actor string `json:"actor"`
		Note  string `json:"note"`
	} `json:"by"`
}

type toolSpec struct {
	Approval string `json:"approval"`
	Checks   []struct {
		Expr string `json:"expr"`
	} `json:"checks"`
	Run struct {
		StatusURL string `json:"status_url"`
	} `json:"run"`
}

// bound reads the number in an expression such as "args.amount > 100".
func bound(expr string) (n float64) {
	var field, operator string
	if _, err := fmt.Sscan(expr, &field, &operator, &n); err != nil {
		panic(err)
	}
	return n
}

type committedCall struct {
	Name      string    `json:"name"`
	Key       string    `json:"idempotency_key"`
	Arguments arguments `json:"arguments"`
}

type arguments struct {
	Amount float64 `json:"amount"`
	To     string  `json:"to"`
}

// round is an action from one opening to the next.
type round struct {
	opening *record
	// again says that it is not the action's first.
	again bool
	// records begin with the opening.
	records []*record
}

// history is the ledger, sorted for the checker.
type history struct {
	records  []*record
	policies map[string]*record
	commits  map[string]*record
	rounds   map[string][]*round
}

func readHistory(e Evidence) (history, error) {
	h := history{policies: map[string]*record{}, commits: map[string]*record{}, rounds: map[string][]*round{}}
	for _, entry := range e.Ledger {
		r := &record{seq: entry.Seq}
		if err := json.Unmarshal(entry.Data, r); err != nil {
			return h, fmt.Errorf("record %d: %w", entry.Seq, err)
		}
		h.records = append(h.records, r)
		switch rounds := h.rounds[r.Action]; {
		case r.Type == "policy":
			h.policies[r.PolicyVersion] = r
		case r.Type == "committed":
			h.commits[r.Generation] = r
		case r.Type != "action":
		case r.Digest != "":
			h.rounds[r.Action] = append(rounds, &round{r, len(rounds) > 0, []*record{r}})
		case len(rounds) == 0:
			return h, fmt.Errorf("record %d is of an action that was never opened", entry.Seq)
		default:
			last := rounds[len(rounds)-1]
			last.records = append(last.records, r)
		}
	}
	return h, nil
}

// dispatch finds the latest permission that a call can have been sent under.
func (h history) dispatch(c *Call) (in *round, permission *record) {
	for _, round := range h.rounds[c.Key] {
		for _, r := range round.records {
			if r.State == "dispatched" && r.seq <= c.Seq {
				in, permission = round, r
			}
		}
	}
	return in, permission
}

// intent names what a committed generation wants of a tool.
func intent(commit *record, tool string) string {
	if commit.Operation == "" {
		return tool + " for the generation " + commit.Generation
	}
	return tool + " for " + commit.Operation
}

// find returns the call with a key, and how many equal ones come before it.
func (r *record) find(key string) (call committedCall, repeats int, ok bool) {
	for i, call := range r.Result.ToolCalls {
		if call.Key == key {
			return call, equals(r.Result.ToolCalls[:i], call.Name, call.Arguments), true
		}
	}
	return call, 0, false
}

func equals(calls []committedCall, tool string, args arguments) (n int) {
	for _, call := range calls {
		if call.Name == tool && call.Arguments == args {
			n++
		}
	}
	return n
}
