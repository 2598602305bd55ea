package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain/trial"
)

type guardEvalCmd struct {
	candidate
	File string `arg:"" optional:"" help:"A corpus in JSONL, or - for standard input. The default is the bundled one."`
}

func (c *guardEvalCmd) Run(ctx context.Context, t *terminal) error {
	report, err := c.evaluate(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return t.json(report)
	}
	t.linef("Policy %s, stage %s, on %s of %s.\n", report.Policy, report.Stage, count(report.Texts, "text"), cmp.Or(c.File, "the bundled corpus (model-labelled)"))
	t.report(report)
	return nil
}

func (c *guardEvalCmd) evaluate(ctx context.Context) (report trial.Report, err error) {
	p, _, err := c.load()
	if err == nil && p == nil && c.Policy == "" {
		p, err = trial.AllEntities()
	}
	if err != nil {
		return report, err
	}
	rows, corpus := trial.Bundled(), []byte(nil)
	if c.File != "" {
		if corpus, err = readAll(ctx, c.File); err == nil {
			rows, err = trial.ParseCorpus(corpus)
		}
		if err != nil {
			return report, err
		}
	}
	if p != nil {
		bar := c.progress(len(rows))
		defer bar.Close()
		return trial.Evaluate(p, c.Stage, rows, func() error {
			_ = bar.Add(1) // the score does not depend on the bar
			return ctx.Err()
		})
	}
	api, err := c.ProvideClient()
	if err != nil {
		return report, err
	}
	defer c.progress(-1).Close() // a server tells no progress, so this one only spins
	return api.EvaluatePolicy(ctx, client.Candidate{Name: c.Policy}, c.Stage, string(corpus))
}

// progress returns a bar that shows only on a terminal, and goes when it is closed.
func (c *guardEvalCmd) progress(total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(!c.JSON && isTerminal(os.Stderr)),
		progressbar.OptionSetDescription("Scoring"), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish(),
	)
}

func (t *terminal) report(r trial.Report) {
	t.columns(func(t *terminal) {
		t.linef("ENTITY\tLABELLED\tFOUND\tCOVERED\tFALSE\tPRECISION\tRECALL\tF1")
		r.Overall.Entity = "overall"
		for _, s := range append(r.Entities, r.Overall) {
			t.linef("%s\t%d\t%d\t%d\t%d\t%s\t%s\t%s", s.Entity, s.Labelled, s.Found, s.Covered, s.False, ratio(s.Precision), ratio(s.Recall), ratio(s.F1))
		}
	})
	t.mistakes("Misses", r.Misses, r.Overall.Labelled-r.Overall.Found)
	t.mistakes("False hits", r.FalseHits, r.Overall.False)
	var unscored []string
	for _, entity := range slices.Sorted(maps.Keys(r.Unscored)) {
		unscored = append(unscored, fmt.Sprintf("%s %d", entity, r.Unscored[entity]))
	}
	if len(unscored) > 0 {
		t.linef("\nHits not scored, since the corpus never labels their entity: %s", strings.Join(unscored, ", "))
	}
	t.skipped(r.Skipped)
}

func (t *terminal) mistakes(heading string, listed []trial.Mistake, all int) {
	const most = 50
	if all == 0 {
		return
	}
	listed = listed[:min(len(listed), most)]
	t.linef("\n%s", t.paint(bold, heading))
	t.columns(func(t *terminal) {
		for _, m := range listed {
			t.linef("  line %d\t%s\t%s", m.Line, m.Entity, excerpt(m.Text, 0, len(m.Text)))
		}
	})
	if all > len(listed) {
		t.linef("  and %d more; --json lists up to %d", all-len(listed), trial.MaxMistakes)
	}
}

func ratio(value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf("%.3f", *value)
}
