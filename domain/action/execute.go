package action

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Expire closes an action that nobody has decided on in time.
type Expire struct{}

func (Expire) decide(_ *Register, a Action, now time.Time) (*Record, error) {
	if a.State != AwaitingApproval || now.Before(a.Approval.ExpiresAt) {
		return nil, nil
	}
	return move(Expired, "nobody approved it in time"), nil
}

// Refuse fails a ready action that the current policy would not let through.
type Refuse struct {
	Digest, Detail string
}

func (c Refuse) decide(_ *Register, a Action, _ time.Time) (*Record, error) {
	if a.State != Ready || a.Digest != c.Digest {
		return nil, nil
	}
	return move(Failed, "not sent: %s", c.Detail), nil
}

// Dispatch asks for the permission to send. Only the writer whose token the action
// then has may send, and only until the attempt's deadline.
type Dispatch struct {
	// Seen is the action as it was checked. Any change since refuses the command.
	Seen    Action
	Token   string
	Timeout time.Duration
	// Idempotent allows an unknown outcome to be sent again.
	Idempotent    bool
	PolicyVersion string
}

// These bound the records of one action. A call that cannot leave is tried for about
// a quarter of an hour.
const (
	maxAttempts = 24
	maxResends  = 16
)

// MayResend reports whether an unknown outcome could be sent again to an
// idempotent tool.
func (a Action) MayResend() bool {
	return a.State == Unknown && !a.Withdrawn && a.times(Unknown) <= maxResends
}

// times counts the steps of the history that are in a state.
func (a Action) times(state State) (n int) {
	for _, step := range a.History {
		if step.State == state {
			n++
		}
	}
	return n
}

func (c Dispatch) decide(_ *Register, a Action, now time.Time) (*Record, error) {
	unchanged := a.Digest == c.Seen.Digest && a.Attempt.Number == c.Seen.Attempt.Number
	if !unchanged || a.State != Ready && (!c.Idempotent || !a.MayResend()) {
		return nil, nil
	}
	// The window has to cover the ledger's write, so it widens after each miss.
	number := a.Attempt.Number + 1
	deadline := now.Add(time.Duration(number) * time.Second)
	r := move(Dispatched, "attempt %d", number)
	r.PolicyVersion = c.PolicyVersion
	r.Attempt = Attempt{Number: number, Token: c.Token, Deadline: deadline, Over: deadline.Add(c.Timeout), Resend: a.State == Unknown}
	if earlier := a.Attempt.Over; r.Attempt.Resend && now.Before(earlier) {
		r.Attempt.Overlap, r.Attempt.Over = earlier, later(earlier, r.Attempt.Over)
	}
	return r, nil
}

// Finding is what a call or a question to a tool has shown.
type Finding int

// The findings.
const (
	// Unclear leaves open whether the effect happened.
	Unclear Finding = iota
	// Pending means that the tool has the call, and is still at it.
	Pending
	// Done means that it did.
	Done
	// Declined means that the tool has judged the call, and will not carry it out.
	Declined
	// Barred means that the call was turned away unread, as for a bad signature.
	Barred
	// NotSent means that no byte of the call left.
	NotSent
)

// Outcome is a Finding with its evidence.
type Outcome struct {
	Finding Finding
	// Detail quotes no content.
	Detail string
	Result jsontext.Value
}

// Settle records how an attempt went.
type Settle struct {
	Token string
	Outcome
}

func (c Settle) decide(_ *Register, a Action, _ time.Time) (*Record, error) {
	to := Unknown
	var attempt Attempt
	switch open := a.State == Dispatched && a.Attempt.Token == c.Token; {
	case c.Finding == Done && a.times(Dispatched) > 0 && Machine.Walk(a.State, Succeeded) == nil:
		to = Succeeded // however late, and whichever attempt or round it answers
	case !open:
		return nil, nil
	case c.Finding == Declined && a.Attempt.Overlap.IsZero():
		to = Failed
	case c.Finding == Declined: // this attempt is over, but the one before may yet arrive
		attempt = a.Attempt
		attempt.Over = attempt.Overlap
	case a.Attempt.Resend || c.Finding == Unclear || c.Finding == Pending: // says nothing of the attempt before
	case c.Finding == Barred || a.Attempt.Number >= maxAttempts:
		to = Failed
	case a.Withdrawn:
		to = Cancelled
	default:
		to = Ready
	}
	r := move(to, "%s", c.Detail)
	r.Attempt, r.Result = attempt, c.Result
	return r, nil
}

// Reconcile records what a tool's status URL says of an unknown outcome.
type Reconcile struct {
	// AskedAt is when the question left. Until the attempt is over, "failed" may
	// only mean that the call has not arrived yet.
	AskedAt time.Time
	Outcome
}

func (c Reconcile) decide(_ *Register, a Action, _ time.Time) (*Record, error) {
	var r *Record
	switch {
	case a.State != Unknown:
		return nil, nil
	case c.Finding == Done:
		r = move(Succeeded, "%s", c.Detail)
	case c.Finding == Declined && !c.AskedAt.Before(a.Attempt.Over):
		r = move(Failed, "%s", c.Detail)
	default:
		return nil, nil
	}
	r.Result = c.Result
	return r, nil
}

// Notified records that a notice was delivered, so that a restart does not send it
// again.
type Notified struct {
	Notice string
}

func (c Notified) decide(_ *Register, a Action, _ time.Time) (*Record, error) {
	if c.Notice == "" || a.Notice() != c.Notice {
		return nil, nil
	}
	return &Record{Head: Head{Notified: c.Notice}}, nil
}
