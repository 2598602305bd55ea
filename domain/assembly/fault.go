package assembly

import (
	"errors"
	"fmt"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/guard"
)

// guardFault names a guard's error, and after a block tells viewers why the text
// stops.
func (a *Assembly) guardFault(err error) *domain.Fault {
	fault := a.nameFault(err)
	if fault != nil && fault.Reason == domain.GuardrailBlocked {
		a.Truncate()
	}
	return fault
}

func (a *Assembly) nameFault(err error) *domain.Fault {
	if err == nil {
		return nil
	}
	if blocked, ok := errors.AsType[*guard.Blocked](err); ok {
		return callout.Blocked(a.policy.Name, blocked.Match.Rule)
	}
	return exceeded("a guardrail could not decide within %d bytes (limits.hold_back)", a.limits.HoldBack)
}

// Truncate ends the draft with the notice of a block.
func (a *Assembly) Truncate() {
	id := event.DefaultItem
	if held := a.lane(event.Text).held; len(held) > 0 {
		id = held[len(held)-1].item.id
	}
	a.draft.AddText(id, event.Text, []byte(Notice(a.policy.Name)))
}

// Notice is the text with which a blocked draft ends.
func Notice(policyName string) string {
	return "[response truncated by guardrail: " + policyName + " policy violation]"
}

func exceeded(format string, args ...any) *domain.Fault {
	return &domain.Fault{Reason: domain.LimitExceeded, Detail: fmt.Sprintf(format, args...)}
}

func malformed(format string, args ...any) *domain.Fault {
	return &domain.Fault{Reason: domain.MalformedEvent, Detail: fmt.Sprintf(format, args...)}
}
