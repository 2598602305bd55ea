package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
)

// actionCall prints all that a person needs to decide on an action.
func (t *terminal) actionCall(a action.Action) {
	t.linef("%s", t.paint(bold, "Action "+a.ID))
	t.field("generation", a.Generation)
	t.field("principal", a.Principal)
	t.field("operation", a.Operation)
	t.field("undoes", a.Compensates)
	t.field("tool", a.Tool)
	t.field("arguments", string(a.Arguments))
	t.field("digest", a.Digest)
	t.field("asked because", a.Approval.Detail)
	for _, earlier := range a.Approval.Earlier {
		t.field("earlier action", fmt.Sprintf("%s of generation %s, %s: %s", earlier.ID, earlier.Generation, earlier.State, earlier.Description))
	}
	if a.State == action.AwaitingApproval {
		t.field("expires", a.Approval.ExpiresAt.Local().Format(time.RFC3339))
	}
	t.block("Description", a.Description)
}

// action prints an action with its history.
func (t *terminal) action(a action.Action) {
	t.actionCall(a)
	t.linef("%s", t.paint(bold, "History"))
	for _, step := range a.History {
		line := fmt.Sprintf("%-17s %s%s", step.State, step.Detail, signed(step.By))
		t.linef("  %s %s", t.paint(dim, step.At.Local().Format(time.DateTime)), strings.TrimSpace(line))
	}
	t.actionState(a)
}

// actionState prints where an action stands, and the evidence.
func (t *terminal) actionState(a action.Action) {
	t.mark(a.State.Settled(), !a.State.Void(), string(a.State), a.Error)
	t.field("reply", string(a.Result))
	if undo := a.Compensation; undo.ID != "" {
		t.field("compensation", fmt.Sprintf("%s, %s", undo.ID, undo.State))
	}
}

// signed says who made a decision, as the end of a sentence.
func signed(by generation.By) (text string) {
	if by.Actor != "" {
		text = " by " + by.Actor
	}
	if by.Key != "" {
		text += " (key " + by.Key + ")"
	}
	if by.Note != "" {
		text += ": " + by.Note
	}
	return text
}
