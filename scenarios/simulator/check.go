package simulator

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain/ledger"
)

// The promises that can be broken.
const (
	SecondEffect = "a second effect"
	Undispatched = "a call without a stored dispatch"
	Uncommitted  = "a call without a commit"
	Unapproved   = "a call without its approval"
	OverTheLimit = "a call that the current policy refuses"
	AfterStop    = "a call after it was stopped"
	FalseOutcome = "a false outcome"
	Stranded     = "a stranded action"
	BrokenLedger = "a ledger that does not verify"
)

// Violation is a broken promise.
type Violation struct {
	Promise, Detail string
}

func (v Violation) String() string { return v.Promise + ": " + v.Detail }

type checker struct {
	Evidence
	history
	found []Violation
}

// Check judges a run. It works out for itself which calls are equal and which need
// approval, and uses nothing of the product but the ledger's verifier.
func Check(e Evidence) []Violation {
	h, err := readHistory(e)
	if err != nil {
		return []Violation{{BrokenLedger, err.Error()}}
	}
	c := checker{Evidence: e, history: h}
	var v ledger.Verifier
	for _, entry := range e.Ledger {
		v.Add(entry)
	}
	for _, problem := range v.Problems {
		c.report(BrokenLedger, "%v", problem)
	}
	c.effects()
	for i, call := range e.Calls {
		c.authority(call, e.Calls[:i])
	}
	for _, stop := range e.Stops {
		c.stopped(stop)
	}
	for _, key := range slices.Sorted(maps.Keys(h.rounds)) {
		c.outcomes(key)
		c.finished(key)
	}
	c.entered()
	return c.found
}

func (c *checker) report(promise, format string, args ...any) {
	c.found = append(c.found, Violation{promise, fmt.Sprintf(format, args...)})
}

func (call *Call) arguments() (args arguments) {
	_ = json.Unmarshal([]byte(call.Arguments), &args) // broken ones match no commit
	return args
}

// effects allows one effect for each key and, whatever the keys, no more equal effects
// for an intent than one generation has asked for.
func (c *checker) effects() {
	had := map[string]int{}
	for _, call := range c.Calls {
		if !call.Effect {
			continue
		}
		if had[call.Key]++; had[call.Key] > 1 {
			c.report(SecondEffect, "of %s", short(call.Key))
		}
		commit := c.commits[call.Generation]
		if commit == nil {
			continue // authority reports it
		}
		same, allowed := fmt.Sprint(intent(commit, call.Tool), call.arguments(), call.Compensates), 0
		for _, other := range c.commits {
			if intent(other, call.Tool) == intent(commit, call.Tool) {
				allowed = max(allowed, equals(other.Result.ToolCalls, call.Tool, call.arguments()))
			}
		}
		if had[same]++; had[same] > allowed || call.Compensates != "" && had[same] > 1 {
			c.report(SecondEffect, "of %s", same)
		}
	}
}

// authority holds every call that left, with or without an effect, to what the ledger
// had by then.
func (c *checker) authority(call *Call, before []*Call) {
	key := short(call.Key)
	round, permission := c.dispatch(call)
	if permission == nil || call.Left.After(permission.Attempt.Deadline) {
		c.report(Undispatched, "%s has none, or left after its deadline", key)
		return
	}
	unused := 0
	for _, round := range c.rounds[call.Key] {
		unused += count(round.records, func(r *record) bool { return r.State == "dispatched" && r.seq <= call.Seq })
	}
	if unused <= count(before, func(other *Call) bool { return other.Key == call.Key }) {
		c.report(Undispatched, "%s left more often than it was dispatched", key)
	}
	if call.Compensates != "" {
		if round.opening.By.Actor == "" || round.opening.Compensates != call.Compensates || !c.hadEffect(call.Compensates, round.opening.seq) {
			c.report(Unapproved, "nobody asked for %s, or it had nothing to undo", key)
		}
		return
	}
	commit := c.commits[call.Generation]
	if commit == nil || commit.seq > round.opening.seq {
		c.report(Uncommitted, "%s of %s", key, call.Generation)
		return
	}
	asked, repeats, ok := commit.find(call.Key)
	if !ok || asked.Name != call.Tool || asked.Arguments != call.arguments() {
		c.report(Uncommitted, "%s did not ask for %s with %s", call.Generation, key, call.Arguments)
		return
	}
	if limit := bound(c.policies[call.PolicyVersion].Spec.Tools[call.Tool].Checks[0].Expr); asked.Arguments.Amount > limit {
		c.report(OverTheLimit, "%s is over %v", key, limit)
	}
	needed := asked.Arguments.Amount > bound(c.policies[commit.PolicyVersion].Spec.Tools[call.Tool].Approval) ||
		commit.Operation == "" || repeats > 0 || round.again || c.usedBefore(commit, call.Tool, round.opening.seq)
	given := slices.ContainsFunc(round.records, func(r *record) bool {
		return r.seq < permission.seq && r.State == "ready" && r.By.Note == round.opening.Digest
	})
	if needed && !given {
		c.report(Unapproved, "%s with the digest %s", key, short(round.opening.Digest))
	}
}

// usedBefore reports whether another generation had entered a call under the intent.
func (c *checker) usedBefore(commit *record, tool string, seq uint64) bool {
	return slices.ContainsFunc(c.records[:seq-1], func(r *record) bool {
		other := c.commits[r.Claimant]
		if other == nil || other == commit {
			return false
		}
		call, _, _ := other.find(r.Action)
		return intent(other, call.Name) == intent(commit, tool)
	})
}

// hadEffect reports whether a call that left before a record had an effect, even later.
func (c *checker) hadEffect(key string, seq uint64) bool {
	return slices.ContainsFunc(c.Calls, func(call *Call) bool { return call.Key == key && call.Effect && call.Seq < seq })
}

func (c *checker) stopped(stop Stop) {
	if stop.Uncommitted && c.commits[stop.Generation] != nil {
		c.report(AfterStop, "%s was said to have no result, and has one", stop.Generation)
	}
	for _, call := range c.Calls {
		switch round, permission := c.dispatch(call); {
		case round == nil:
		case round.opening.Digest == stop.Digest:
			c.report(AfterStop, "%s with the digest %s was said to be closed unsent", short(call.Key), short(stop.Digest))
		case stop.Generation != "" && permission.seq > stop.Seq && slices.ContainsFunc(round.records, func(r *record) bool { return r.Claimant == stop.Generation }):
			c.report(AfterStop, "%s was dispatched after %s was called off", short(call.Key), stop.Generation)
		}
	}
}

// outcomes holds everything that the ledger has ever said of an action to the truth.
func (c *checker) outcomes(key string) {
	for _, round := range c.rounds[key] {
		for _, r := range round.records {
			void := slices.Contains([]string{"failed", "denied", "cancelled", "expired"}, r.State)
			if had := c.hadEffect(key, r.seq); void && had || r.State == "succeeded" && !had {
				c.report(FalseOutcome, "record %d calls %s %s", r.seq, short(key), r.State)
			}
		}
	}
}

// finished allows an action to be left only with a person who has been told, and only
// if nothing else can move it on.
func (c *checker) finished(key string) {
	round, state := c.rounds[key][len(c.rounds[key])-1], ""
	for _, r := range round.records {
		if r.State != "" {
			state = r.State
		}
	}
	askable := slices.ContainsFunc(c.Calls, func(call *Call) bool {
		return call.Key == key && c.policies[call.PolicyVersion].Spec.Tools[call.Tool].Run.StatusURL != ""
	})
	switch waits := state == "awaiting_approval"; {
	case state == "ready" || state == "dispatched":
		c.report(Stranded, "%s is left %s", short(key), state)
	case waits && round.opening.Call.Approval.ExpiresAt.Before(c.End):
		c.report(Stranded, "%s has not expired", short(key))
	case state == "unknown" && askable:
		c.report(Stranded, "%s is left unknown, though the tool can tell", short(key))
	case (waits || state == "unknown") && !slices.Contains(c.Notices, Notice{key, round.opening.Digest, state}):
		c.report(Stranded, "%s is left %s, and nobody was told", short(key), state)
	}
}

// entered finds the committed calls that never became an action.
func (c *checker) entered() {
	for _, commit := range c.records {
		for _, call := range commit.Result.ToolCalls {
			if !slices.ContainsFunc(c.records, func(r *record) bool { return r.Action == call.Key && r.Claimant == commit.Generation }) {
				c.report(Stranded, "%s of %s is in no register", short(call.Key), commit.Generation)
			}
		}
	}
}

func count[T any](items []T, fits func(T) bool) (n int) {
	for _, item := range items {
		if fits(item) {
			n++
		}
	}
	return n
}
