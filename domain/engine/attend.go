package engine

import (
	"context"
	"slices"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/generation"
)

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
	for tries := 0; e.Crew.Intake.Err() == nil; {
		actions, err := e.Actions.Of(e.Crew.Intake, committed)
		if err != nil {
			tries++
			e.Crew.Pause(work.Delay(tries))
			continue
		}
		committed, d = e.unlessErased(committed, d, actions)
		status := action.Attach(committed, actions).Status(d)
		if action.Final(status) {
			stage.End(e.Crew.Life, d, status)
			return
		}
		stage.Show(d, status)
		_ = work.Await(e.Crew.Intake, poked)
	}
}

// Attends reports whether a generation's viewers are still being told of its actions.
func (e *Engine) Attends(key domain.Key) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.attending[key] != nil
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

// resumeActions takes up every unsettled action, and attends its generations.
func (e *Engine) resumeActions(ctx context.Context) error {
	refs, outbox, err := e.cfg.Results.Unsettled()
	if err != nil {
		return err
	}
	for _, ref := range refs {
		a, err := e.Actions.Resume(ref, e.alive)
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
		e.Crew.Spawn(func() { e.attend(s, stage, d) })
	}
	return nil
}

// unlessErased returns a generation and its draft, or what is left of them. Its claims
// are erased with it, so the projection is asked only if one has lost its call's id.
func (e *Engine) unlessErased(s generation.State, d draft.Draft, actions []action.Action) (generation.State, draft.Draft) {
	if s.Erased == nil && slices.ContainsFunc(actions, func(a action.Action) bool { return a.CallID == "" }) {
		if now, err := e.cfg.Results.State(s.Key); err == nil && now.Erased != nil {
			return now, draft.Draft{}
		}
	}
	return s, d
}
