package dispatch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/policy"
)

// drive takes an action as far as it can go without a person, and ends when it has
// settled. Each step starts from the stored state, so a driver can die anywhere
// and another can take over.
func (d *desk) drive(id string) {
	x := d.x
	var notice string
	var polls int
	var nextPoll time.Time
	for x.Intake.Err() == nil {
		a, changed := d.watch(id)
		if due := a.Notice(); due != "" && due != notice && x.Notifier != nil {
			notice = due
			d.spawn(func() { d.notify(a) })
		}
		var err error
		switch a.State {
		case action.AwaitingApproval:
			if x.Sleep(a.Approval.ExpiresAt, changed) {
				_, err = d.do(id, action.Expire{})
			}
		case action.Ready:
			if a.Attempt.Number == 0 || x.Sleep(a.UpdatedAt.Add(work.Delay(a.Attempt.Number)), changed) {
				polls, nextPoll, err = 0, time.Time{}, d.send(a, changed)
			}
		case action.Dispatched: // by another node, which gets its time to answer
			if x.Sleep(a.Attempt.Over.Add(time.Second), changed) {
				err = d.abandon(a)
			}
		case action.Unknown:
			if nextPoll.IsZero() {
				nextPoll = time.Now().Add(work.Delay(0))
			}
			if x.Sleep(nextPoll, changed) {
				polls++
				err = d.reconcile(a, changed)
				// A tool's "failed" counts from the moment that the attempt is over.
				if nextPoll = time.Now().Add(work.Delay(polls)); time.Now().Before(a.Attempt.Over) && a.Attempt.Over.Before(nextPoll) {
					nextPoll = a.Attempt.Over
				}
			}
		default:
			if d.retire(id) {
				return
			}
		}
		if err != nil && x.Intake.Err() == nil {
			x.Log.Error("an action is stuck", "action", id, "error", err)
			x.Sleep(time.Now().Add(work.MaxDelay), changed)
		}
	}
}

// retire reports whether the driver may end. Otherwise the action was just reopened.
func (d *desk) retire(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.register.Actions[id].State.Settled() {
		delete(d.driven, id)
	}
	return !d.driven[id]
}

// abandon says that the answer to an attempt will never be heard.
func (d *desk) abandon(a action.Action) error {
	_, err := d.do(a.ID, action.Settle{Token: a.Attempt.Token, Outcome: action.Outcome{Detail: "the node stopped before the answer was recorded"}})
	return err
}

// runOf returns how the current policy runs an action's tool. Its error says why it
// does not.
func (x *Dispatcher) runOf(a action.Action) (*policy.Policy, *policy.Run, error) {
	p, err := x.Policies.In(a.Workspace, a.Policy)
	if err != nil {
		return nil, nil, fmt.Errorf("the policy %q is gone", a.Policy)
	}
	run := p.Run(a.Tool)
	if run == nil || a.Compensates != "" && run.CompensateURL == "" {
		return nil, nil, fmt.Errorf("the policy %q no longer says where to send it", a.Policy)
	}
	return p, run, nil
}

// recheck holds the arguments to the policy as it is now, which may be stricter than
// the one under which they were approved.
func (x *Dispatcher) recheck(p *policy.Policy, a action.Action) error {
	if a.Compensates != "" {
		return nil
	}
	facts := event.Open{Principal: a.Principal, Session: a.Session, Operation: a.Operation, Metadata: a.Metadata}
	contract, err := p.Contract(a.Generation, facts, x.Limits)
	if err != nil {
		return err
	}
	call := policy.Call{Name: a.Tool, Arguments: a.Arguments}
	if _, fault := contract.Validate("", []policy.Call{call}); fault != nil {
		return errors.New(fault.Detail)
	}
	if a.Approval.Reason == "" && p.Version != a.PolicyVersion {
		if plan, fault := contract.Plan(call); fault != nil {
			return errors.New(fault.Detail)
		} else if plan.NeedsApproval {
			return errors.New("the policy has come to require an approval, which nobody gave")
		}
	}
	return nil
}

// send makes one attempt, if the ledger grants it.
func (d *desk) send(a action.Action, changed <-chan struct{}) error {
	x := d.x
	p, run, refusal := x.runOf(a)
	if refusal == nil {
		leave, ok := x.slot(a, run, changed)
		if !ok {
			return nil
		}
		defer leave()
		// The wait for a slot may have been long.
		if p, run, refusal = x.runOf(a); refusal == nil {
			refusal = x.recheck(p, a)
		}
	}
	if refusal != nil {
		_, err := d.do(a.ID, action.Refuse{Digest: a.Digest, Detail: refusal.Error()})
		return err
	}
	token, timeout := x.Node+"/"+rand.Text(), time.Duration(run.Timeout)
	a, err := d.do(a.ID, action.Dispatch{Seen: a, Token: token, Timeout: timeout, Idempotent: run.Idempotent, PolicyVersion: p.Version})
	if err != nil || a.Attempt.Token != token || a.State != action.Dispatched {
		return err
	}
	undone, _ := d.watch(a.Compensates)
	outcome := action.Outcome{Finding: action.NotSent, Detail: "the call was not sent: its dispatch was stored too late"}
	if now := time.Now(); now.Before(a.Attempt.Deadline) {
		ctx, cancel := context.WithDeadline(x.Life, now.Add(timeout))
		outcome = x.Tools.Call(ctx, *run, a, undone.Result)
		cancel()
	}
	_, err = d.do(a.ID, action.Settle{Token: token, Outcome: outcome})
	return err
}

// reconcile asks a tool what became of a call, and sends it again where that is safe.
func (d *desk) reconcile(a action.Action, changed <-chan struct{}) error {
	x := d.x
	_, run, refusal := x.runOf(a)
	if refusal != nil {
		return nil // it is left to a person
	}
	if run.StatusURL != "" {
		leave, ok := x.slot(a, run, changed)
		if !ok {
			return nil
		}
		asked := time.Now()
		ctx, cancel := context.WithTimeout(x.Intake, time.Duration(run.Timeout))
		outcome := x.Tools.Status(ctx, *run, a)
		cancel()
		leave()
		after, err := d.do(a.ID, action.Reconcile{AskedAt: asked, Outcome: outcome})
		if err != nil || after.State != action.Unknown || outcome.Finding == action.Pending {
			return err
		}
	}
	if run.Idempotent && a.MayResend() {
		return d.send(a, changed)
	}
	return nil
}

type slotKey struct {
	policy, tool string
	size         int
}

// slot waits for room among the calls to one tool, so that a slow tool delays no other.
func (x *Dispatcher) slot(a action.Action, run *policy.Run, changed <-chan struct{}) (leave func(), ok bool) {
	key := slotKey{a.Policy, a.Tool, run.Concurrency}
	x.mu.Lock()
	slots := x.slots[key]
	if slots == nil {
		slots = make(chan struct{}, key.size)
		x.slots[key] = slots
	}
	x.mu.Unlock()
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, true
	case <-changed:
	case <-x.Intake.Done():
	}
	return nil, false
}
