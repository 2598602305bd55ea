package action

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
)

// Approve lets an action be sent. A repeat changes nothing.
type Approve struct {
	// Digest is the one that the person was shown.
	Digest string
	By     generation.By
}

func (c Approve) decide(_ *Register, a Action, now time.Time) (*Record, error) {
	switch {
	case c.Digest != a.Digest:
		return otherDigest(a)
	case a.State == AwaitingApproval && !now.Before(a.Approval.ExpiresAt):
		return conflict("action %s has expired", a.ID)
	case a.State == AwaitingApproval:
		r := move(Ready, "approved").by(c.By)
		r.PolicyVersion = a.PolicyVersion
		return r, nil
	case slices.Contains([]State{Denied, Cancelled, Expired}, a.State):
		return conflict("action %s is closed: it is %s", a.ID, a.State)
	}
	return nil, nil
}

func otherDigest(a Action) (*Record, error) {
	return conflict("the digest is not that of action %s as it stands; look at it again", a.ID)
}

// Deny closes an action that waits for approval. A repeat changes nothing.
type Deny struct {
	// Digest, if set, must be the action's.
	Digest string
	By     generation.By
}

func (c Deny) decide(_ *Register, a Action, _ time.Time) (*Record, error) {
	switch {
	case c.Digest != "" && c.Digest != a.Digest:
		return otherDigest(a)
	case a.State == AwaitingApproval:
		return move(Denied, "denied").by(c.By), nil
	case a.State == Denied:
		return nil, nil
	}
	return conflict("action %s does not wait for approval: it is %s", a.ID, a.State)
}

// Withdraw closes an action that has not been sent, for a generation that is
// cancelled or retracted. One that may have been sent is only kept from being sent
// again.
type Withdraw struct {
	Generation string
	// Why completes "its generation was".
	Why string
	By  generation.By
}

func (c Withdraw) decide(_ *Register, a Action, _ time.Time) (*Record, error) {
	switch claim, _ := a.Claim(c.Generation); {
	case claim.Round != a.Round: // a later generation has reopened it
	case a.State == AwaitingApproval || a.State == Ready:
		return move(Cancelled, "its generation was %s", c.Why).by(c.By), nil
	case (a.State == Dispatched || a.State == Unknown) && !a.Withdrawn:
		r := move("", "its generation was %s, too late to stop the call; it is not sent again", c.Why).by(c.By)
		r.Withdrawn = true
		return r, nil
	}
	return nil, nil
}

// Resolve is a person's word on an unknown outcome. A repeat changes nothing.
type Resolve struct {
	// AskedAt is when the person gave it, or zero for now. It says nothing of a call
	// that could still take effect then, however long it waits for the ledger.
	AskedAt time.Time
	Outcome State
	Result  jsontext.Value
	By      generation.By
}

func (c Resolve) decide(_ *Register, a Action, now time.Time) (*Record, error) {
	switch {
	case c.Outcome != Succeeded && c.Outcome != Failed:
		return nil, domain.Errorf(domain.CodeInvalid, `"outcome" must be succeeded or failed`)
	case a.State == c.Outcome && a.times(Unknown) > 0:
		return nil, nil
	case a.State != Unknown:
		return conflict("the outcome of action %s is not unknown: it is %s", a.ID, a.State)
	case c.Outcome == Failed && cmp.Or(c.AskedAt, now).Before(a.Attempt.Over):
		return conflict("the call of action %s may still take effect until %s; it cannot be called failed before", a.ID, a.Attempt.Over.Format(time.RFC3339Nano))
	}
	r := move(c.Outcome, "a person resolved it as %s", c.Outcome).by(c.By)
	r.Result = c.Result
	return r, nil
}

// Compensate asks for an effect to be undone, by an action with a key of its own.
// A repeat changes nothing, unless the compensation has failed.
type Compensate struct {
	// Digest, if set, must be the action's.
	Digest string
	By     generation.By
}

func (c Compensate) decide(g *Register, a Action, _ time.Time) (*Record, error) {
	id := compensationID(a.ID)
	undo, exists := g.Actions[id]
	switch {
	case c.Digest != "" && c.Digest != a.Digest:
		return otherDigest(a)
	case exists && !undo.State.Void():
		return nil, nil
	case a.Compensates != "":
		return conflict("action %s is a compensation itself", a.ID)
	case a.State != Succeeded:
		return conflict("only an action that has succeeded can be compensated; %s is %s", a.ID, a.State)
	}
	call := a.Call
	call.CallID, call.Approval, call.Compensates, call.Description = "", Approval{}, a.ID, "Undo: "+a.Description
	r := move(Ready, "a person asked for it").by(c.By)
	r.Action, r.Compensates, r.Call, r.Digest = id, a.ID, &call, digest(id, &call, undo.Round+1)
	return r, nil
}
