package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/domain/trial"
)

type guardTestCmd struct {
	candidate
	Text  *string `arg:"" optional:"" help:"The text. Without it, or with -, standard input is read."`
	File  string  `help:"Read the text from this file." placeholder:"FILE"`
	Tool  string  `help:"The text is the JSON arguments of this tool." placeholder:"NAME"`
	Chunk uint16  `help:"Show every step, with deltas of this many bytes." placeholder:"BYTES"`
}

// Unless --chunk says otherwise, deltas are about a token long, and the steps of a
// long text are only summed up.
const (
	tokenBytes = 4
	fewSteps   = 40
)

func (c *guardTestCmd) Run(ctx context.Context, t *terminal) error {
	p, limits, err := c.load()
	if err != nil {
		return err
	}
	text, err := c.text(ctx)
	if err != nil {
		return err
	}
	sample := trial.Sample{Stage: c.Stage, Text: text, Tool: c.Tool, Chunk: int(c.Chunk)}
	if sample.Chunk == 0 && !c.JSON {
		sample.Chunk = max(tokenBytes, trial.SmallestChunk(text))
	}
	var result trial.Result
	if p != nil {
		result, err = trial.Test(p, sample, limits)
	} else {
		result, err = c.ask(ctx, sample)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		err = t.json(result)
	} else {
		t.trial(sample, result, c.Chunk > 0 || len(result.Steps) <= fewSteps)
	}
	if err == nil && result.Blocked {
		return errBlocked
	}
	return err
}

func (c *guardTestCmd) text(ctx context.Context) (string, error) {
	switch {
	case c.Text != nil && c.File != "":
		return "", errors.New("give a text or --file, not both")
	case c.Text != nil && *c.Text != "-":
		return *c.Text, nil
	}
	data, err := readAll(ctx, cmp.Or(c.File, "-"))
	return string(data), err
}

// ask has the server run the sample. If the user has named neither a server nor a
// policy, and no server is there, the built-in default stands in.
func (c *guardTestCmd) ask(ctx context.Context, sample trial.Sample) (result trial.Result, err error) {
	api, err := c.ProvideClient()
	if err == nil {
		result, err = api.TestPolicy(ctx, client.Candidate{Name: c.Policy}, sample)
	}
	if absent := api == nil || errors.Is(err, client.ErrUnreachable); !absent || c.Policy != "" || c.URL != "" {
		return result, err
	}
	newTerminal(os.Stderr).linef("No server was found, so this is the built-in default policy, which masks secrets. Try --preset pii_shield.")
	p, err := policy.NewSet().Get(policy.Default)
	if err != nil {
		return result, err
	}
	return trial.Test(p, sample, domain.DefaultLimits())
}

func (t *terminal) trial(s trial.Sample, r trial.Result, everyStep bool) {
	switch {
	case r.Blocked:
		t.linef("%s: %s", t.paint(red, "✗ "+string(r.Reason)), r.Detail)
	case r.Text != s.Text:
		t.linef("%s by policy %s", t.paint(yellow, "✓ masked"), r.Policy)
	default:
		t.linef("%s by policy %s", t.paint(green, "✓ passed"), r.Policy)
	}
	t.block("Released", r.Text)
	if len(r.Matches) > 0 {
		t.linef("%s", t.paint(bold, "Matches"))
		t.columns(func(t *terminal) {
			t.linef("  ACTION\tRULE\tENTITY\tBYTES\tTEXT")
			for _, m := range r.Matches {
				t.linef("  %s\t%s\t%s\t%d-%d\t%s", m.Action, m.Rule, cmp.Or(m.Entity, "-"), m.Start, m.End, excerpt(s.Text, m.Start, m.End))
			}
		})
	}
	if r.Omitted > 0 {
		t.linef("  and %d more", r.Omitted)
	}
	most := 0
	for _, step := range r.Steps {
		most = max(most, step.Held)
	}
	t.linef("%s in deltas of %s, with at most %s held back", t.paint(bold, "Streamed"), count(s.Chunk, "byte"), count(most, "byte"))
	if everyStep {
		t.columns(func(t *terminal) { t.steps(s.Text, r.Steps) })
	} else {
		t.linef("  Add --chunk %d to see each step.", s.Chunk)
	}
	t.skipped(r.Skipped)
	if r.HoldsDraft {
		t.linef("Viewers would see none of this text before their verdict.")
	}
}

func (t *terminal) steps(text string, steps []trial.Step) {
	t.linef("  DELTA\tRELEASED\tHELD BACK")
	at := 0
	for _, step := range steps {
		delta := strconv.Quote(step.Delta)
		if at += len(step.Delta); step.End {
			delta = "(end)"
		}
		t.linef("  %s\t%s\t%s", delta, excerpt(step.Released, 0, len(step.Released)), excerpt(text, at-step.Held, at))
	}
}
