package action

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain/generation"
)

// Enter takes in one order of a committed generation. Whoever touches an action
// enters it first, and a repeat changes nothing.
type Enter struct {
	Generation generation.State
	Order      generation.Order
}

func (c Enter) decide(g *Register, a Action, now time.Time) (*Record, error) {
	s := c.Generation
	if _, ok := a.Claim(s.Key.ID); ok || s.Erased != nil { // its orders were entered first
		return nil, nil
	}
	ordered := s.Original.ToolCalls[c.Order.Call]
	r := &Record{Head: Head{Claimant: s.Key.ID}, Content: Content{CallID: ordered.CallID}}
	if a.State != "" && !a.State.Void() {
		return r, nil
	}
	r.Call = &Call{
		Generation: s.Key.ID, CallID: ordered.CallID, Tool: ordered.Name, Arguments: ordered.Arguments,
		Description: c.Order.Description, Policy: s.Open.Policy, PolicyVersion: s.PolicyVersion,
		Operation: s.Open.Operation, Principal: s.Open.Principal, Session: s.Open.Session, Metadata: s.Open.Metadata,
		Traceparent: s.Open.Traceparent,
	}
	r.State, r.PolicyVersion, r.Digest = Ready, s.PolicyVersion, digest(a.ID, r.Call, a.Round+1)
	reason := c.Order.Approval
	if a.State != "" {
		reason = Reopened
	} else if g.usedByAnother(s.Key.ID) && reason != RepeatedCall {
		reason = IntentUsed
	}
	if reason != "" {
		r.State, r.Detail = AwaitingApproval, explanations[reason]
		r.Call.Approval = Approval{Reason: reason, Detail: r.Detail, ExpiresAt: now.Add(time.Duration(c.Order.ApprovalTimeout))}
		if reason != ByPolicy && reason != NoIntent {
			r.Call.Approval.Earlier = g.latest()
		}
	}
	return r, nil
}

func (g *Register) usedByAnother(generation string) bool {
	for _, a := range g.Actions {
		if slices.ContainsFunc(a.Claims, func(c Claim) bool { return c.Generation != generation }) {
			return true
		}
	}
	return false
}

const maxEarlier = 5

// latest lists the register's newest actions, for an approver to compare with.
func (g *Register) latest() (links []Link) {
	newest := slices.SortedFunc(maps.Keys(g.Actions), func(x, y string) int {
		return cmp.Or(g.Actions[y].CreatedAt.Compare(g.Actions[x].CreatedAt), cmp.Compare(x, y))
	})
	for _, id := range newest {
		if a := g.Actions[id]; a.Compensates == "" && len(links) < maxEarlier {
			links = append(links, Link{ID: a.ID, State: a.State, Generation: a.Generation})
		}
	}
	return links
}
