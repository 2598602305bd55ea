package simulator

import (
	"fmt"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
)

// tell sets the producers and the people going: a few intents, each tried by a few
// generations.
func (w *world) tell(d dice) {
	for intent := range 1 + d.IntN(2) {
		tool, usual := pick(d, tools...), pick(d, 40, 40, 500)
		operation := fmt.Sprint("invoice-", intent)
		if d.IntN(8) == 0 {
			operation = ""
		}
		at := d.upTo(time.Second)
		for try := range 1 + d.IntN(3) {
			amounts := pick(d, []int{usual}, []int{usual}, []int{usual}, []int{usual}, []int{usual + 1}, []int{usual, usual}, []int{usual, usual + 1})
			key := domain.Key{Workspace: domain.DefaultWorkspace, ID: fmt.Sprintf("g%d%c", intent, 'a'+try)}
			lines := events(d, tool, operation, amounts)
			w.after(at, func() { w.produce(key, lines) })
			for range pick(d, 0, 0, 0, 1, 2) {
				w.after(at+d.pause(), func() { w.callOff(key) })
			}
			for visit, n := at, 0; n < 5; n++ {
				visit += d.pause() + d.pause()
				w.after(visit, func() { w.review(key) })
			}
			at += d.pause() + d.pause()
		}
	}
}

func (w *world) after(wait time.Duration, f func()) {
	w.actors.Go(func() {
		time.Sleep(wait)
		f()
	})
}

// events spells equal calls in different ways, and gives different calls one call id.
func events(d dice, tool, operation string, amounts []int) []byte {
	lines := []string{fmt.Sprintf(`{"seq":0,"type":"open","operation":%q}`, operation)}
	for i, amount := range amounts {
		args := fmt.Sprintf(pick(d, `{"amount":%d,"to":"A"}`, `{"to":"\u0041","amount":%d.0}`), amount)
		lines = append(lines, fmt.Sprintf(`{"seq":%d,"type":"delta","item":"c%d","kind":"tool_call","call_id":"call_%d_%d","name":%q,"text":%q}`,
			i+1, i, i, d.IntN(2), tool, args))
	}
	status := "completed"
	if d.IntN(12) == 0 {
		status = "incomplete"
	}
	return fmt.Appendf(nil, "%s\n"+`{"seq":%d,"type":"end","status":%q}`, strings.Join(lines, "\n"), len(lines), status)
}

// reach waits a while for a node to be up.
func (w *world) reach(d dice) *process {
	for range 20 {
		if p := pick(d, w.nodes...).serving.Load(); p != nil && p.alive.Err() == nil {
			return p
		}
		time.Sleep(d.upTo(time.Second))
	}
	return nil
}

// heard reports whether a node's answer was a success, and got out.
func (p *process) heard(kind, subject string, err error) bool {
	switch {
	case p.alive.Err() != nil:
		p.w.note("person", kind+" unanswered", subject)
	case err != nil:
		p.w.note("person", kind+" refused", subject+" at "+p.name+": "+err.Error())
	default:
		p.w.note("person", kind+" accepted", subject+" at "+p.name)
		return true
	}
	return false
}

// produce sends a generation's events until it is seen to be decided.
func (w *world) produce(key domain.Key, lines []byte) {
	d := w.dice("produce" + key.ID)
	for range 4 {
		if p := w.reach(d); p != nil {
			if _, err := p.engine.Submit(p.alive, key, lines); err == nil {
				if v, err := p.engine.View(p.alive, key, time.Second); err == nil && v.State.Decided() {
					return
				}
			}
		}
		time.Sleep(d.pause())
	}
}

// callOff cancels or retracts a generation, and keeps the answer.
func (w *world) callOff(key domain.Key) {
	d := w.dice("call off" + key.ID)
	p := w.reach(d)
	if p == nil {
		return
	}
	var v generation.View
	var err error
	kind, by := pick(d, "cancel", "cancel", "retract"), generation.By{Actor: "owner"}
	if kind == "cancel" {
		v, err = p.engine.Cancel(p.alive, key, by)
	} else {
		v, err = p.engine.Retract(p.alive, key, 1, by)
	}
	if !p.heard(kind, key.ID, err) || !v.State.Decided() {
		return
	}
	w.witness(func(e *Evidence, seq uint64) {
		e.Stops = append(e.Stops, Stop{Generation: key.ID, Uncommitted: !v.State.HasResult(), Seq: seq})
		for _, a := range v.Actions {
			if a.State == string(action.Cancelled) {
				e.Stops = append(e.Stops, Stop{Digest: a.Digest, Seq: seq})
			}
		}
	})
}

// review looks at a generation's actions, and does what a person might.
func (w *world) review(key domain.Key) {
	d := w.dice("review" + key.ID)
	p := w.reach(d)
	if p == nil {
		return
	}
	s, _ := p.engine.State(p.alive, key) // without an answer there is nothing to look at
	for _, shown := range s.Actions {
		a, err := p.engine.Actions.Action(p.alive, action.Ref{Workspace: key.Workspace, ID: shown.ID}, 0)
		if err == nil && a.Compensation.ID != "" {
			if undo, err := p.engine.Actions.Action(p.alive, action.Ref{Workspace: key.Workspace, ID: a.Compensation.ID}, 0); err == nil && undo.State == action.Unknown {
				a = undo
			}
		}
		if err == nil {
			w.decide(d, a)
		}
	}
}

func (w *world) decide(d dice, a action.Action) {
	w.mu.Lock()
	if w.firstDigest[a.ID] == "" {
		w.firstDigest[a.ID] = a.Digest
	}
	first := w.firstDigest[a.ID]
	w.mu.Unlock()
	// The note lets the checker see from the ledger what the person had been shown.
	approve := func(digest string) action.Command {
		return action.Approve{Digest: digest, By: generation.By{Actor: "approver", Note: digest}}
	}
	by := generation.By{Actor: "approver"}
	switch throw := d.IntN(10); {
	case first != a.Digest && throw < 3:
		w.click(d, "stale approve", a, approve(first))
	case a.State == action.AwaitingApproval && throw == 9:
		w.click(d, "deny", a, action.Deny{Digest: a.Digest, By: by})
		w.click(d, "approve", a, approve(a.Digest))
	case a.State == action.AwaitingApproval && throw < 7:
		w.click(d, "approve", a, approve(a.Digest))
	case a.State == action.Unknown && throw < 6:
		// The person asks the bank, and may be hasty: the call can still be on its way.
		if outcome, sure := map[action.Finding]action.State{action.Done: action.Succeeded, action.Declined: action.Failed}[w.bank.status(a.ID)]; sure {
			w.click(d, "resolve "+string(outcome), a, action.Resolve{AskedAt: time.Now(), Outcome: outcome, By: by})
		}
	case throw == 4 || throw == 8 && a.State == action.Succeeded:
		w.click(d, "compensate", a, action.Compensate{By: by})
	}
}

// click sends a command, at times twice, and at times late.
func (w *world) click(d dice, kind string, a action.Action, cmd action.Command) {
	for range pick(d, 1, 1, 2) {
		d := w.dice("click" + a.ID)
		w.after(pick(d, d.upTo(latency), d.pause()), func() {
			p := w.reach(d)
			if p == nil {
				return
			}
			after, err := p.engine.Actions.Act(p.alive, a.Ref(), cmd)
			if p.heard(kind, short(a.ID), err) && kind == "deny" {
				w.witness(func(e *Evidence, seq uint64) { e.Stops = append(e.Stops, Stop{Digest: after.Digest, Seq: seq}) })
			}
		})
	}
}
