package action_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
)

func TestEveryPairOfStates(t *testing.T) {
	next := map[action.State]string{
		action.AwaitingApproval: "ready denied cancelled expired succeeded unknown",
		action.Ready:            "dispatched failed cancelled succeeded unknown",
		action.Dispatched:       "succeeded failed unknown ready cancelled",
		action.Unknown:          "succeeded failed dispatched",
		action.Succeeded:        "compensated",
		action.Failed:           "awaiting_approval succeeded",
		action.Denied:           "awaiting_approval",
		action.Cancelled:        "awaiting_approval",
		action.Expired:          "awaiting_approval",
		action.Compensated:      "",
	}
	if states := action.Machine.States(); len(states) != len(next) {
		t.Fatalf("the states are %v", states)
	}
	for from, allowed := range next {
		for to := range next {
			if want := slices.Contains(strings.Fields(allowed), string(to)); (action.Machine.Walk(from, to) == nil) != want {
				t.Errorf("%s to %s should be allowed: %v", from, to, want)
			}
		}
		if got, err := action.ParseState(string(from)); got != from || err != nil {
			t.Errorf("ParseState(%q) = %q, %v", from, got, err)
		}
	}
	if _, err := action.ParseState("done"); !domain.Is(err, domain.CodeInvalid) {
		t.Errorf("got %v", err)
	}
}

// The scripts begin with these. An attempt is over after 11 s, and the second after 12.
const (
	waiting    = "enter g1 500; "
	ready      = "enter g1 40; "
	dispatched = ready + "dispatch; "
	unknown    = dispatched + "settle unclear; "
	succeeded  = dispatched + "settle done; "
	failed     = dispatched + "settle declined; "
	resent     = unknown + "dispatch idempotent; "
)

// play takes steps of the form "WHEN > THEN". One without a THEN is a given, and must
// have an effect.
func play(t *testing.T, script string) *desk {
	t.Helper()
	d := newDesk(t)
	for step := range strings.SplitSeq(strings.TrimSuffix(script, "; "), "; ") {
		when, then, judged := strings.Cut(step, " > ")
		words := strings.Fields(when)
		got := d.step(words[0], words[1:])
		if judged && got != then || !judged && (got == "nothing" || strings.HasPrefix(got, "error")) {
			t.Fatalf("%q gives %q in: %s", step, got, script)
		}
	}
	return d
}

func TestCommands(t *testing.T) {
	for name, script := range map[string]string{
		"there is no such action":           "approve > error not_found",
		"a small payment is ready":          "enter g1 40 > ready; enter g1 40 > nothing",
		"the policy asks":                   "enter g1 500 > awaiting_approval policy; dispatch > nothing; dispatch idempotent > nothing",
		"an identical call asks":            "enter g1 40 40.0 > awaiting_approval repeated_call",
		"two calls of one generation don't": "enter g1 40 41 > ready",
		"a used intent asks":                succeeded + "enter g2 41 > awaiting_approval intent_used",
		"a call added by a retry asks":      succeeded + "enter g2 40 41 > awaiting_approval intent_used",
		"a retry joins":                     ready + "enter g2 4e1 > noted; dispatch; enter g3 40 > noted; settle unclear; enter g4 40 > noted; status done; enter g5 40 > noted; dispatch > nothing",

		"approved twice":          waiting + "approve > ready; approve > nothing; deny > error conflict; dispatch; approve > nothing; settle done; approve > nothing",
		"denied twice":            waiting + "deny > denied; deny > nothing; approve > error conflict; dispatch > nothing",
		"out of time":             waiting + "wait 59m; expire > nothing; wait 1m; approve > error conflict; expire > expired; approve > error conflict",
		"approved just in time":   waiting + "wait 59m; approve; wait 1h; expire > nothing",
		"refused at the last":     ready + "refuse > failed; dispatch > nothing",
		"too late to refuse":      unknown + "refuse > nothing",
		"a notice is noted once":  waiting + "notified > noted; notified > nothing; approve; dispatch; settle unclear; notified > noted",
		"each round has a notice": waiting + "notified; deny; enter g2 500; notified > noted",

		"reopened after a denial":     waiting + "deny; enter g1 500 > nothing; enter g2 500 > awaiting_approval reopened",
		"reopened after a failure":    failed + "enter g2 40 > awaiting_approval reopened; approve; dispatch > dispatched",
		"reopened after a cancel":     ready + "withdraw g1; enter g2 40 > awaiting_approval reopened; withdraw g1 > nothing; withdraw g2 > cancelled",
		"reopened after an expiry":    waiting + "wait 1h; expire; enter g2 500 > awaiting_approval reopened; expire > nothing",
		"the old digest is worthless": failed + "enter g2 40; approve first > error conflict; deny first > error conflict; approve; refuse first > nothing; dispatch first > nothing",

		"cancelled while it waits":   waiting + "withdraw g1 > cancelled; withdraw g1 > nothing; approve > error conflict",
		"cancelled by a stranger":    ready + "withdraw g2 > nothing",
		"cancelled on its way":       dispatched + "withdraw g1 > noted; withdraw g1 > nothing; settle done > succeeded",
		"cancelled, and never left":  dispatched + "withdraw g1; settle not_sent > cancelled",
		"cancelled, and not resent":  unknown + "withdraw g1 > noted; dispatch idempotent > nothing",
		"cancelled during a resend":  resent + "withdraw g1; settle not_sent > unknown",
		"cancelled after the effect": succeeded + "withdraw g1 > nothing",

		"one permission at a time":      dispatched + "dispatch > nothing; dispatch idempotent > nothing",
		"a stale driver gets none":      dispatched + "settle not_sent > ready; dispatch first > nothing; dispatch > dispatched; settle not_sent first > nothing",
		"turned away":                   dispatched + "settle barred > failed",
		"still at it":                   dispatched + "settle pending > unknown",
		"unknown is not sent again":     unknown + "wait 1h; dispatch > nothing",
		"a call that can never leave":   ready + strings.Repeat("dispatch; settle not_sent > ready; ", 23) + "dispatch; settle not_sent > failed",
		"resends are bounded":           unknown + strings.Repeat("dispatch idempotent; settle unclear; ", 16) + "dispatch idempotent > nothing",
		"a resend that does not arrive": resent + "settle not_sent > unknown; dispatch idempotent; settle barred > unknown",
		"a resend overtakes the call":   resent + "settle declined > unknown; wait 10s; status declined > nothing; wait 1s; dispatch idempotent; settle declined > failed",

		"a late answer":                  unknown + "settle declined > nothing; settle done > succeeded; settle done > nothing",
		"a late answer to a resent call": resent + "settle done first > succeeded; settle unclear > nothing",
		"a late answer after a verdict":  unknown + "wait 11s; resolve failed; settle done > succeeded",
		"a late answer after reopening":  unknown + "wait 11s; resolve failed; enter g2 40; approve; settle done first > succeeded; dispatch > nothing",
		"no answer without a call":       waiting + "settle done > nothing; approve; settle done > nothing; status done > nothing",

		"the status says so":       unknown + "status pending > nothing; status unclear > nothing; status done > succeeded",
		"the status is too early":  unknown + "wait 10s; status declined > nothing; wait 1s; status declined old > nothing; status declined > failed",
		"a person says so":         unknown + "resolve succeeded > succeeded; resolve succeeded > nothing; resolve failed > error conflict",
		"a person is too early":    unknown + "wait 10s; resolve failed > error conflict; wait 1s; resolve failed old > error conflict; resolve failed > failed; resolve failed > nothing",
		"only unknown is resolved": dispatched + "resolve succeeded > error conflict; resolve denied > error invalid_request",

		"undone once":          succeeded + "compensate > ready; compensate > error conflict; dispatch; settle done; original > compensated; compensate > nothing; enter g2 40 > noted",
		"undone with a doubt":  succeeded + "compensate; dispatch; settle unclear; original > succeeded; compensate > nothing",
		"undone at a new try":  succeeded + "compensate; dispatch; settle declined; original > succeeded; compensate > ready; dispatch; settle done; original > compensated",
		"nothing to undo":      unknown + "compensate > error conflict",
		"an undo has no owner": succeeded + "compensate; withdraw g1 > nothing",
	} {
		t.Run(name, func(t *testing.T) { play(t, script) })
	}
}

func TestACallWithoutAnIntentAsks(t *testing.T) {
	if got := newDesk(t).enter("g1", "", "40"); got != "awaiting_approval no_intent" {
		t.Errorf("got %q", got)
	}
}

func TestAnApproverIsShownTheEarlierAction(t *testing.T) {
	d := play(t, succeeded)
	earlier := d.action()
	d.enter("g2", "invoice", "41")
	want := []action.Link{{ID: earlier.ID, State: action.Succeeded, Generation: "g1", Description: `pay {"amount":40}`}}
	if got := d.action().Approval; !slices.Equal(got.Earlier, want) || got.Detail == "" {
		t.Errorf("got %+v", got)
	}
}

func TestAShorterTimeoutDoesNotEndTheEarlierAttempt(t *testing.T) {
	d := play(t, unknown)
	over := d.action().Attempt.Over
	d.do(action.Dispatch{Seen: d.action(), Token: "2", Timeout: time.Second, Idempotent: true})
	if got := d.action().Attempt; got.Number != 2 || !got.Over.Equal(over) {
		t.Errorf("got %+v, want it over at %v", got, over)
	}
}

func TestTheHistoryHasWhoDecidedAndTheEvidence(t *testing.T) {
	d, by := play(t, waiting), generation.By{Key: "ops", Actor: "ada", Note: "checked"}
	d.do(action.Approve{Digest: d.action().Digest, By: by})
	d.step("dispatch", nil)
	d.do(action.Settle{Token: "1", Outcome: action.Outcome{Finding: action.Done, Result: []byte(`{"id":1.0}`)}})
	if a := d.action(); len(a.History) != 4 || a.History[1].By != by || string(a.Result) != `{"id":1.0}` || a.Public().Attempt.Token != "" {
		t.Errorf("got %+v", a)
	}
}

func TestAGenerationIsExecutedOnceAllItsActionsHaveSucceeded(t *testing.T) {
	s := committed(t, domain.Key{Workspace: "w", ID: "g2"}, "invoice", "pay", `{"amount":40}`, `{"amount":41}`)
	d := play(t, succeeded+"enter g2 40 41; approve; dispatch")
	attach := func() generation.State {
		return action.Attach(s, []action.Action{d.register.Actions[s.Orders[0].ID], d.action()})
	}
	if got := attach(); got.Phase() != generation.Committed || got.Actions[0].CallID != "g2_call0" {
		t.Errorf("it is %s with %+v", got.Phase(), got.Actions)
	}
	d.step("settle", []string{"done"})
	if got := attach(); got.Phase() != generation.Executed {
		t.Errorf("it is %s with %+v", got.Phase(), got.Actions)
	}
}

func TestARetryOfWhatWasUndoneIsNotExecuted(t *testing.T) {
	d := play(t, succeeded+"compensate; dispatch; settle done; original > compensated; enter g2 40")
	s := committed(t, domain.Key{Workspace: "w", ID: "g2"}, "invoice", "pay", `{"amount":40}`)
	for after, want := range map[time.Duration]generation.Phase{-time.Second: generation.Executed, time.Second: generation.Committed} {
		s.History[0].At = d.now.Add(after)
		if got := action.Attach(s, []action.Action{d.action()}).Phase(); got != want {
			t.Errorf("committed %v after the undoing, it is %s", after, got)
		}
	}
}
