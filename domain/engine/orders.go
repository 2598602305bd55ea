package engine

import (
	"context"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
)

// ActionsOf returns a generation's actions, in the order of its calls. The committed
// record is their outbox: any that is not in its register yet is entered first.
func (e *Engine) ActionsOf(ctx context.Context, s generation.State) ([]action.Action, error) {
	actions := make([]action.Action, len(s.Orders))
	for i, order := range s.Orders {
		ref := action.Ref{Workspace: s.Key.Workspace, ID: order.ID}
		a, err := e.peekAction(ref)
		if _, entered := a.Claim(s.Key.ID); !entered && (err == nil || domain.Is(err, domain.CodeNotFound)) {
			a, err = e.Act(ctx, ref, action.Enter{Generation: s, Order: order})
		}
		if err != nil {
			return nil, err
		}
		actions[i] = a.As(s.Key.ID)
	}
	return actions, nil
}

func (e *Engine) withActions(ctx context.Context, s generation.State) (generation.State, error) {
	if len(s.Orders) == 0 {
		return s, nil
	}
	actions, err := e.ActionsOf(ctx, s)
	return action.Attach(s, actions), err
}

// withdraw closes those of a generation's actions that have not been sent.
func (e *Engine) withdraw(ctx context.Context, s generation.State, why string, by generation.By) error {
	actions, err := e.ActionsOf(ctx, s)
	for _, a := range actions {
		if _, err := e.Act(ctx, a.Ref(), action.Withdraw{Generation: s.Key.ID, Why: why, By: by}); err != nil {
			return err
		}
	}
	return err
}

// attend enters a committed generation's orders, and keeps its viewers told until
// all of its actions have settled.
func (e *Engine) attend(committed generation.State, stage Stage, d draft.Draft) {
	poked := make(chan struct{}, 1)
	e.mu.Lock()
	e.attending[committed.Key] = poked
	e.mu.Unlock()
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.attending, committed.Key)
	}()
	for tries := 0; e.intake.Err() == nil; {
		actions, err := e.ActionsOf(e.intake, committed)
		if err != nil {
			tries++
			e.sleep(time.Now().Add(delay(tries)), nil)
			continue
		}
		committed, d = e.unlessErased(committed, d, actions)
		status := action.Attach(committed, actions).Status(d)
		if action.Final(status) {
			stage.End(e.life, d, status)
			return
		}
		stage.Show(d, status)
		_ = await(e.intake, poked)
	}
}

// poke tells whoever attends a generation to look at its actions again.
func (e *Engine) poke(key domain.Key) {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case e.attending[key] <- struct{}{}:
	default:
	}
}

// resumeActions takes up every unsettled action. A call that a dead node had under
// way is unknown at once.
func (e *Engine) resumeActions(ctx context.Context) error {
	refs, outbox, err := e.cfg.Results.Unsettled()
	if err != nil {
		return err
	}
	for _, ref := range refs {
		a, err := e.resumeAction(ref)
		if err != nil {
			return err
		}
		for _, claim := range a.Claims {
			outbox = append(outbox, domain.Key{Workspace: ref.Workspace, ID: claim.Generation})
		}
	}
	attended := map[domain.Key]bool{}
	for _, key := range outbox {
		e.mu.Lock()
		attended[key] = attended[key] || e.attending[key] != nil || e.runners[key] != nil
		e.mu.Unlock()
		if attended[key] {
			continue
		}
		attended[key] = true
		s, err := e.cfg.Results.State(key)
		if err != nil {
			return err
		}
		d, err := e.cfg.Drafts.Recall(ctx, s)
		if err != nil {
			return err
		}
		stage := e.cfg.Drafts.Begin(key, d)
		stage.Show(d, s.Status(d))
		e.spawn(func() { e.attend(s, stage, d) })
	}
	return nil
}

func (e *Engine) resumeAction(ref action.Ref) (action.Action, error) {
	d, err := e.desk(ref)
	if err != nil {
		return action.Action{}, err
	}
	defer d.leave()
	a, _ := d.watch(ref.ID)
	if node, _, _ := strings.Cut(a.Attempt.Token, "/"); a.State == action.Dispatched && !e.alive(node) {
		return a, d.abandon(a)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stir([]string{ref.ID})
	return a, nil
}
