package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/scenarios/memory"
)

// outside is the tools and whoever gets the notices. The tool "pay" answers at once,
// and "slow" and "idempotent" never do.
type outside struct {
	mu             sync.Mutex
	calls, notices map[string]int
	// deafUntil is when notices begin to arrive.
	deafUntil time.Time
}

func (o *outside) Call(ctx context.Context, _ policy.Run, a action.Action, _ jsontext.Value) action.Outcome {
	o.mu.Lock()
	o.calls[a.Tool]++
	o.mu.Unlock()
	if a.Tool == "pay" {
		return action.Outcome{Finding: action.Done}
	}
	<-ctx.Done()
	return action.Outcome{}
}

func (*outside) Status(context.Context, policy.Run, action.Action) action.Outcome {
	return action.Outcome{}
}

func (o *outside) Notify(_ context.Context, _ string, a action.Action) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Now().Before(o.deafUntil) {
		return memory.ErrInjected
	}
	o.notices[string(a.State)]++
	return nil
}

// acting is a rig whose policy has tools with run.
type acting struct {
	*rig
	outside
}

func runActing(t *testing.T, test func(*acting)) {
	run(t, func(r *rig) {
		a := &acting{rig: r, outside: outside{calls: map[string]int{}, notices: map[string]int{}}}
		r.crash()
		r.must(a.startWithTools(r.Context()))
		test(a)
	})
}

func (r *acting) startWithTools(ctx context.Context) error {
	spec := policy.Spec{Tools: map[string]policy.Tool{}, Guardrails: []policy.Guardrail{
		{Rule: guard.Rule{Type: guard.TypeRegex, Pattern: `TKT-\d{6}`, Action: guard.Mask, MaskWith: "[TICKET]"}},
	}, Checks: []policy.Check{{Expr: `!text.contains("refund")`}}}
	for _, name := range []string{"pay", "slow", "idempotent"} {
		spec.Tools[name] = policy.Tool{Approval: "args.amount > 100", Run: &policy.Run{
			Endpoint:   policy.Endpoint{URL: "https://bank.example", Secret: policy.Secret{SecretEnv: "S"}},
			Idempotent: name == "idempotent", Concurrency: 2,
		}}
	}
	p, err := policy.Compile(policy.Default, spec)
	r.must(err)
	log := slog.New(slog.DiscardHandler)
	e, err := engine.Start(ctx, engine.Config{
		Ledger: r.ledger, Inbox: &r.inbox, Results: r.results, Drafts: drafts.New(&r.frames, log),
		Tools: &r.outside, Notifier: &r.outside, Policies: policy.NewSet(p), Limits: r.limits, Log: log,
	})
	if err == nil {
		r.Engine = e
	}
	synctest.Wait()
	return err
}

// order commits one call, under an intent of its own.
func (r *acting) order(id, tool string, amount int) {
	r.Helper()
	r.send(id, fmt.Sprintf(`{"seq":0,"type":"open","operation":%q}`, id),
		fmt.Sprintf(`{"seq":1,"type":"delta","kind":"tool_call","call_id":"c","name":%q,"text":"{\"amount\":%d}"}`, tool, amount), end(2))
}

func (r *acting) expectAction(id string, want action.State) generation.ActionView {
	r.Helper()
	synctest.Wait()
	v, err := r.View(r.Context(), key(id), 0)
	if r.must(err); len(v.Actions) != 1 || v.Actions[0].State != string(want) {
		r.Fatalf("%s is %s with the actions %+v, want one that is %s", id, v.State, v.Actions, want)
	}
	return v.Actions[0]
}

func (r *acting) expectCounts(calls, notices string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got, want := fmt.Sprint(r.calls, r.notices), fmt.Sprintf("map[%s] map[%s]", calls, notices); got != want {
		r.Fatalf("the calls and notices are %s, want %s", got, want)
	}
}

func TestASlowToolDelaysNoOther(t *testing.T) {
	runActing(t, func(r *acting) {
		for i := range 5 {
			r.order(fmt.Sprint("slow", i), "slow", 1)
		}
		r.order("quick", "pay", 1)
		r.expectAction("quick", action.Succeeded)
		r.expectSeen("quick", "executed", "")
		r.expectCounts("pay:1 slow:2", "")
	})
}

func TestACallUnderWayIsUnknownOnceTheNodeIsBack(t *testing.T) {
	runActing(t, func(r *acting) {
		r.order("g", "slow", 1)
		r.crash()
		r.must(r.startWithTools(r.Context()))
		r.expectAction("g", action.Unknown)
		pause(time.Hour)
		r.expectCounts("slow:1", "unknown:1")
	})
}

func TestANoticeOutlastsTheResendsOfItsAction(t *testing.T) {
	runActing(t, func(r *acting) {
		r.deafUntil = time.Now().Add(time.Minute)
		r.order("g", "idempotent", 1)
		pause(30 * time.Second)
		_, err := r.Cancel(r.Context(), key("g"), generation.By{})
		r.must(err)
		pause(time.Hour)
		r.expectAction("g", action.Unknown)
		r.expectCounts("idempotent:3", "unknown:1")
	})
}

func TestAStartThatCannotRecordAnUnknownOutcomeCanBeGivenUp(t *testing.T) {
	runActing(t, func(r *acting) {
		r.order("g", "slow", 1)
		r.crash()
		r.ledger.Faults.Next(memory.None) // the policy
		r.ledger.Faults.Always(memory.Fail)
		defer time.AfterFunc(time.Minute, func() { r.ledger.Faults.Always(memory.None) }).Stop()
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		began := time.Now()
		if err := r.startWithTools(ctx); err == nil || time.Since(began) > 10*time.Second {
			r.Errorf("Start gives %v after %v", err, time.Since(began))
		}
	})
}

func TestAnEditIsGuardedAndValidatedAndOrdersNothing(t *testing.T) {
	runActing(t, func(r *acting) {
		r.order("g", "pay", 1)
		_, err := r.Revise(r.Context(), key("g"), 1, "A refund.", generation.By{})
		if fault, ok := errors.AsType[*domain.Fault](err); !ok || fault.Reason != domain.CheckFailed {
			r.Fatalf("an edit that fails a check gives %v", err)
		}
		v, err := r.Revise(r.Context(), key("g"), 1, "See TKT-123456.", generation.By{})
		if r.must(err); v.Result.Version != 2 || v.Result.Text != "See [TICKET]." {
			r.Fatalf("the edit is %+v", v.Result)
		}
		_, err = r.Revise(r.Context(), key("g"), 1, "Stale.", generation.By{})
		r.expectCode(err, domain.CodeConflict)
		r.expectAction("g", action.Succeeded)
		r.expectCounts("pay:1", "")
	})
}

func TestARetractionClosesWhatWaits(t *testing.T) {
	runActing(t, func(r *acting) {
		r.order("g", "pay", 500)
		shown := r.expectAction("g", action.AwaitingApproval)
		v, err := r.Retract(r.Context(), key("g"), 1, generation.By{Note: "wrong"})
		if r.must(err); v.Result != nil || v.Retracted == nil {
			r.Fatalf("the view is %+v", v)
		}
		_, err = r.Actions.Act(r.Context(), action.Ref{Workspace: domain.DefaultWorkspace, ID: shown.ID}, action.Approve{Digest: shown.Digest})
		r.expectCode(err, domain.CodeConflict)
		r.expectAction("g", action.Cancelled)
		r.expectCounts("", "awaiting_approval:1")
	})
}
