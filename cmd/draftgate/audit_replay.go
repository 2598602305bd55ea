package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/audit"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// attachActions gives a replay the registers of its actions.
func attachActions(ctx context.Context, api *client.Client, r *audit.Replay) error {
	registers := map[string][]ledger.Entry{}
	for _, id := range r.Ordered() {
		if name := action.RegisterOf(id); registers[name] == nil {
			entries, err := api.RegisterRecords(ctx, id)
			if err != nil && !domain.Is(err, domain.CodeNotFound) { // the replay names a missing one
				return err
			}
			registers[name] = entries
		}
	}
	r.Attach(registers)
	return nil
}

func replayTime(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000Z") }

// signature says who decided, or is empty if nobody did.
func signature(by generation.By) (s string) {
	switch {
	case by.Actor != "":
		s = fmt.Sprintf(" by %s (key %s)", by.Actor, by.Key)
	case by.Key != "":
		s = " by key " + by.Key
	}
	return s + labelled(": ", by.Note)
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

func (t *terminal) replayGuard(r audit.Replay) {
	var checks []generation.Check
	for _, step := range r.Transitions {
		checks = append(checks, step.Checks...)
	}
	for _, v := range r.Versions {
		checks = append(checks, v.Checks...)
	}
	if len(r.Matches)+len(checks) > 0 {
		t.linef("%s", t.paint(bold, "Guardrails"))
	}
	for _, m := range r.Matches {
		t.linef("  %s  %s%s, at bytes %d-%d of the %s (%s)%s", m.Action, m.Rule, labelled(" ", m.Entity), m.Start, m.End, m.In, m.Stage, labelled(": ", m.Text))
	}
	for _, c := range checks {
		t.linef("  check %s (%s): %s in %d ms%s", c.Rule, c.Stage, c.Outcome, c.Millis, labelled(", ", c.Detail))
	}
}

func (t *terminal) replayVersions(r audit.Replay) {
	if len(r.Versions) > 0 {
		t.linef("%s", t.paint(bold, "Versions"))
	}
	for _, v := range r.Versions {
		t.linef("  %s  version %d %s%s%s%s", replayTime(v.At), v.Version, v.Type, labelled(" from a ", v.Source), signature(v.By), labelled(": ", v.Reason))
	}
}

func (t *terminal) replayActions(r audit.Replay) {
	for _, a := range r.Actions {
		t.linef("%s", t.paint(bold, fmt.Sprintf("Action %s: %s", a.ID, a.State)))
		t.field("tool", a.Tool)
		t.field("description", a.Description)
		t.field("arguments", strings.TrimPrefix(string(a.Arguments), "null"))
		for _, step := range a.History {
			t.linef("  %s  %s%s%s", replayTime(step.At), step.State, labelled(", ", step.Detail), signature(step.By))
		}
		for _, approval := range a.Approvals {
			t.field("approved", strings.TrimSpace(approval.Description+signature(approval.By)))
			t.field("  digest", approval.Digest)
			t.field("  under policy", approval.PolicyVersion)
		}
	}
}
