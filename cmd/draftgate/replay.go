package main

import (
	"context"
	"fmt"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain/audit"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
)

type replayCmd struct {
	remote
	ID string `arg:"" help:"The generation."`
}

func (c *replayCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	entries, err := api.Records(ctx, c.ID)
	if err != nil {
		return err
	}
	replay := audit.Refold(c.ID, entries)
	// Records that cannot be trusted say nothing about a draft.
	var released draft.Draft
	if len(replay.Problems) == 0 {
		if released, err = releasedDraft(ctx, api, c.ID, replay.State.Decided()); err != nil {
			return err
		}
		replay.Compare(released)
		if err := attachActions(ctx, api, &replay); err != nil {
			return err
		}
	}
	if c.JSON {
		err = t.json(replay)
	} else {
		t.replay(replay, released)
	}
	if err == nil && len(replay.Problems) > 0 {
		return errReported
	}
	return err
}

// releasedDraft returns the final draft, or else the draft so far.
func releasedDraft(ctx context.Context, api *client.Client, id string, final bool) (d draft.Draft, err error) {
	for u, err := range api.Watch(ctx, id) {
		if d = u.Draft; err != nil || u.Decided() || !final && u.Frame.Status != nil {
			return d, err
		}
	}
	return d, nil
}

var findings = map[audit.Finding]string{
	audit.Undecided: "has no mark yet, since the generation is not decided",
	audit.Matches:   "has the mark of exactly this draft",
	audit.NotKept:   "has the mark of a longer draft; the rest is no longer kept",
	audit.Erased:    "no longer has a mark of the draft, since the content is erased",
	audit.Altered:   "has the mark of another draft",
}

func (t *terminal) replay(r audit.Replay, released draft.Draft) {
	t.linef("%s", t.paint(bold, fmt.Sprintf("Generation %s, from %s", r.ID, count(r.Records, "ledger record"))))
	t.field("policy", r.Policy)
	t.field("policy version", r.PolicyVersion)
	t.linef("%s", t.paint(bold, "Timeline"))
	for _, step := range r.Transitions {
		since := step.At.Sub(r.Transitions[0].At).Seconds()
		t.linef("  %s %+9.3fs  %s", replayTime(step.At), since, outcome(step.State, step.Reason))
	}
	if r.Erased != nil {
		t.linef("  %s  erased%s", replayTime(r.Erased.At), signature(r.Erased.By))
	}
	t.replayGuard(r)
	t.replayVersions(r)
	t.replayActions(r)
	if released.Cursor() > 0 {
		t.linef("%s", t.paint(bold, "Draft, as it was released"))
		t.released(released)
	}
	if r.Mark != "" && len(r.Problems) == 0 || r.Mark == audit.Altered {
		t.linef("%s", t.paint(bold, "Findings"))
		t.field("the records", "are sealed and chained, and take a path that the state machine allows")
		t.field("the ledger", findings[r.Mark])
		t.difference(r)
	}
	if len(r.Problems) > 0 {
		t.problems(r.Problems)
		return
	}
	t.verdict(r.View)
}

// released prints the calls last, since a call may be released in the middle of a sentence.
func (t *terminal) released(d draft.Draft) {
	q := quote{t: t}
	var calls []draft.Part
	for _, f := range d.After(draft.Draft{}) {
		for _, p := range f.Parts {
			if p.Kind == event.ToolCall {
				calls = append(calls, p)
			} else {
				q.part(p)
			}
		}
	}
	for _, p := range calls {
		q.part(p)
	}
	q.end()
}

func (t *terminal) difference(r audit.Replay) {
	switch {
	case r.Erased != nil:
	case r.Retracted != nil:
		t.field("the result", "was retracted, so nothing may be relied on")
	case r.Result == nil:
		t.field("the result", "does not exist, so nothing in the draft may be relied on")
	case *r.Differs:
		t.field("the result", "differs from the draft")
		t.block("Result", r.Result.Text)
	default:
		t.field("the result", "says the same as the draft")
	}
}
