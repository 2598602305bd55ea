package action

import (
	"time"

	"github.com/draftgate/draftgate/domain/generation"
)

// OperationName stands for an operation in a record that is never erased.
func OperationName(workspace, operation string) string {
	return name(workspace, "operation", operation)
}

// Interrupted has the names of the operations whose generations a restore has ended.
// Their producers will try again, and no register knows what the lost server ran.
type Interrupted map[string]bool

// Question has a person approve the orders of such an operation.
func (in Interrupted) Question(workspace, operation string, orders []generation.Order) {
	for i := range orders {
		if len(in) > 0 && orders[i].Approval != RepeatedCall && in[OperationName(workspace, operation)] {
			orders[i].Approval = Restored
		}
	}
}

// Doubt makes an action unknown that a backup shows as unfinished. The server went on
// after the backup, and may have sent it.
type Doubt struct {
	// Timeout is the tool's. A call of the lost server may run for that long yet.
	Timeout time.Duration
}

func (c Doubt) decide(_ *Register, a Action, now time.Time) (*Record, error) {
	const doubt = "a backup was restored in which it was %s; it may have been sent since"
	var r *Record
	switch a.State {
	case AwaitingApproval:
		// Otherwise an idempotent tool would be sent a call that nobody has approved.
		r = move(Unknown, doubt+", and with no approval on record it is not sent now", a.State)
		r.Withdrawn = true
	case Ready, Dispatched:
		r = move(Unknown, doubt, a.State)
	case Unknown:
		r = &Record{}
	default:
		return nil, nil
	}
	r.Attempt = Attempt{Number: max(a.Attempt.Number, 1), Deadline: now, Over: later(a.Attempt.Over, now.Add(c.Timeout))}
	return r, nil
}
