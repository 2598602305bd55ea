package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/policy"
)

// drive takes an action as far as it can go without a person, and ends when it has
// settled. Each step starts from the stored state, so a driver can die anywhere
// and another can take over.
func (d *desk) drive(id string) {
	e := d.e
	var notice string
	var polls int
	var nextPoll time.Time
	for e.intake.Err() == nil {
		a, changed := d.watch(id)
		if due := a.Notice(); due != "" && due != notice && e.cfg.Notifier != nil {
			notice = due
			d.spawn(func() { d.notify(a) })
		}
		var err error
		switch a.State {
		case action.AwaitingApproval:
			if e.sleep(a.Approval.ExpiresAt, changed) {
				_, err = d.do(id, action.Expire{})
			}
		case action.Ready:
			if a.Attempt.Number == 0 || e.sleep(a.UpdatedAt.Add(delay(a.Attempt.Number)), changed) {
				polls, nextPoll, err = 0, time.Time{}, d.send(a, changed)
			}
		case action.Dispatched: // by another node, which gets its time to answer
			if e.sleep(a.Attempt.Over.Add(time.Second), changed) {
				err = d.abandon(a)
			}
		case action.Unknown:
			if nextPoll.IsZero() {
				nextPoll = time.Now().Add(delay(0))
			}
			if e.sleep(nextPoll, changed) {
				polls++
				err = d.reconcile(a, changed)
				// A tool's "failed" counts from the moment that the attempt is over.
				if nextPoll = time.Now().Add(delay(polls)); time.Now().Before(a.Attempt.Over) && a.Attempt.Over.Before(nextPoll) {
					nextPoll = a.Attempt.Over
				}
			}
		default:
			if d.retire(id) {
				return
			}
		}
		if err != nil && e.intake.Err() == nil {
			e.cfg.Log.Error("an action is stuck", "action", id, "error", err)
			e.sleep(time.Now().Add(maxDelay), changed)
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

const maxDelay = time.Minute

// delay is the pause after n tries.
func delay(n int) time.Duration { return min(100*time.Millisecond<<min(n, 16), maxDelay) }

// sleep reports whether the time came before a change or the shutdown did.
func (e *Engine) sleep(until time.Time, changed <-chan struct{}) bool {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-changed:
	case <-e.intake.Done():
	}
	return false
}

// abandon says that the answer to an attempt will never be heard.
func (d *desk) abandon(a action.Action) error {
	_, err := d.do(a.ID, action.Settle{Token: a.Attempt.Token, Outcome: action.Outcome{Detail: "the node stopped before the answer was recorded"}})
	return err
}

// runOf returns how the current policy runs an action's tool. Its error says why it
// does not.
func (e *Engine) runOf(a action.Action) (*policy.Policy, *policy.Run, error) {
	p, err := e.cfg.Policies.In(a.Workspace, a.Policy)
	if err != nil {
		return nil, nil, fmt.Errorf("the policy %q is gone", a.Policy)
	}
	run := p.Run(a.Tool)
	if run == nil || a.Compensates != "" && run.CompensateURL == "" {
		return nil, nil, fmt.Errorf("the policy %q no longer says where to send it", a.Policy)
	}
	return p, run, nil
}

// CanCompensate refuses an action for whose tool the policy has no compensate_url.
func (e *Engine) CanCompensate(ref action.Ref) error {
	a, err := e.Action(e.intake, ref, 0)
	if err != nil {
		return err
	}
	if _, run, _ := e.runOf(a); run == nil || run.CompensateURL == "" {
		return domain.Errorf(domain.CodeConflict, "the policy %q gives the tool %q no compensate_url", a.Policy, a.Tool)
	}
	return nil
}

// recheck holds the arguments to the policy as it is now, which may be stricter than
// the one under which they were approved.
func (e *Engine) recheck(p *policy.Policy, a action.Action) error {
	if a.Compensates != "" {
		return nil
	}
	facts := event.Open{Principal: a.Principal, Session: a.Session, Operation: a.Operation, Metadata: a.Metadata}
	contract, err := p.Contract(a.Generation, facts, e.cfg.Limits)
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
	e := d.e
	p, run, refusal := e.runOf(a)
	if refusal == nil {
		leave, ok := e.slot(a, run, changed)
		if !ok {
			return nil
		}
		defer leave()
		// The wait for a slot may have been long.
		if p, run, refusal = e.runOf(a); refusal == nil {
			refusal = e.recheck(p, a)
		}
	}
	if refusal != nil {
		_, err := d.do(a.ID, action.Refuse{Digest: a.Digest, Detail: refusal.Error()})
		return err
	}
	token, timeout := e.node()+"/"+rand.Text(), time.Duration(run.Timeout)
	a, err := d.do(a.ID, action.Dispatch{Seen: a, Token: token, Timeout: timeout, Idempotent: run.Idempotent, PolicyVersion: p.Version})
	if err != nil || a.Attempt.Token != token || a.State != action.Dispatched {
		return err
	}
	undone, _ := d.watch(a.Compensates)
	outcome := action.Outcome{Finding: action.NotSent, Detail: "the call was not sent: its dispatch was stored too late"}
	if now := time.Now(); now.Before(a.Attempt.Deadline) {
		ctx, cancel := context.WithDeadline(e.life, now.Add(timeout))
		outcome = e.cfg.Tools.Call(ctx, *run, a, undone.Result)
		cancel()
	}
	_, err = d.do(a.ID, action.Settle{Token: token, Outcome: outcome})
	return err
}

// reconcile asks a tool what became of a call, and sends it again where that is safe.
func (d *desk) reconcile(a action.Action, changed <-chan struct{}) error {
	e := d.e
	_, run, refusal := e.runOf(a)
	if refusal != nil {
		return nil // it is left to a person
	}
	if run.StatusURL != "" {
		leave, ok := e.slot(a, run, changed)
		if !ok {
			return nil
		}
		asked := time.Now()
		ctx, cancel := context.WithTimeout(e.intake, time.Duration(run.Timeout))
		outcome := e.cfg.Tools.Status(ctx, *run, a)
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
func (e *Engine) slot(a action.Action, run *policy.Run, changed <-chan struct{}) (leave func(), ok bool) {
	key := slotKey{a.Policy, a.Tool, run.Concurrency}
	e.mu.Lock()
	slots := e.slots[key]
	if slots == nil {
		slots = make(chan struct{}, key.size)
		e.slots[key] = slots
	}
	e.mu.Unlock()
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, true
	case <-changed:
	case <-e.intake.Done():
	}
	return nil, false
}

// notify delivers the notice that a's state calls for, for as long as it does.
func (d *desk) notify(a action.Action) {
	e, notice := d.e, a.Notice()
	for tries := 1; ; tries++ {
		err := e.cfg.Notifier.Notify(e.intake, notice, a)
		if err == nil {
			_, _ = d.do(a.ID, action.Notified{Notice: notice}) // at worst it is sent again
			return
		}
		if tries == 1 && e.intake.Err() == nil {
			e.cfg.Log.Warn("a notice was not delivered, and will be tried again", "action", a.ID, "error", err)
		}
		if !e.sleep(time.Now().Add(delay(tries)), nil) {
			return
		}
		// An unknown outcome that is being sent again may turn unknown again.
		for digest := a.Digest; ; {
			var changed <-chan struct{}
			if a, changed = d.watch(a.ID); a.Digest != digest || a.State != action.Dispatched || await(e.intake, changed) != nil {
				break
			}
		}
		if a.Notice() != notice {
			return
		}
	}
}
