package dispatch

import (
	"context"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
)

// Of returns a generation's actions, in the order of its calls. The committed
// record is their outbox: any that is not in its register yet is entered first.
func (x *Dispatcher) Of(ctx context.Context, s generation.State) ([]action.Action, error) {
	actions := make([]action.Action, len(s.Orders))
	for i, order := range s.Orders {
		ref := action.Ref{Workspace: s.Key.Workspace, ID: order.ID}
		a, err := x.peek(ref)
		if _, entered := a.Claim(s.Key.ID); !entered && (err == nil || domain.Is(err, domain.CodeNotFound)) {
			a, err = x.Act(ctx, ref, action.Enter{Generation: s, Order: order})
		}
		if err != nil {
			return nil, err
		}
		actions[i] = a.As(s.Key.ID)
	}
	return actions, nil
}

// Attach returns a generation with its actions.
func (x *Dispatcher) Attach(ctx context.Context, s generation.State) (generation.State, error) {
	if len(s.Orders) == 0 {
		return s, nil
	}
	actions, err := x.Of(ctx, s)
	return action.Attach(s, actions), err
}

// Withdraw closes those of a generation's actions that have not been sent.
func (x *Dispatcher) Withdraw(ctx context.Context, s generation.State, why string, by generation.By) error {
	actions, err := x.Of(ctx, s)
	for _, a := range actions {
		if _, err := x.Act(ctx, a.Ref(), action.Withdraw{Generation: s.Key.ID, Why: why, By: by}); err != nil {
			return err
		}
	}
	return err
}
