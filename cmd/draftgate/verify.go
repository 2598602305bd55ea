package main

import (
	"bufio"
	"context"
	"errors"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/cmd/draftgate/input"
	"github.com/draftgate/draftgate/domain/audit"
	"github.com/draftgate/draftgate/domain/ledger"
)

type verifyCmd struct {
	remote
	File       string            `help:"Check an export, or - for standard input. Needs no server." placeholder:"F"`
	Checkpoint *audit.Checkpoint `help:"Also check that the history up to this checkpoint is unchanged." placeholder:"C"`
}

func (c *verifyCmd) Run(ctx context.Context, t *terminal) error {
	report, err := c.check(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		err = t.json(report)
	} else {
		t.verification(report, c.Checkpoint)
	}
	if err == nil && !report.OK {
		return errReported
	}
	return err
}

func (c *verifyCmd) check(ctx context.Context) (audit.Report, error) {
	checker, bar := audit.Checker{Against: c.Checkpoint}, newProgress("verifying")
	defer bar.close()
	each := func(line []byte, last uint64) error {
		bar.show(checker.Line(line), last)
		return ctx.Err()
	}
	if c.File != "" {
		err := readExport(c.File, each)
		return checker.Close(0), err
	}
	api, err := c.ProvideClient()
	if err != nil {
		return audit.Report{}, err
	}
	last, err := api.Export(ctx, client.Selection{}, each)
	return checker.Close(last), err
}

// maxExportLine is beyond the largest record.
const maxExportLine = 64 << 20

func readExport(path string, each func(line []byte, last uint64) error) error {
	in, err := input.Open(path)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(in.Body)
	lines.Buffer(nil, maxExportLine)
	for err == nil && lines.Scan() {
		err = each(lines.Bytes(), 0)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errors.New("the file is no export: it has a line of over 64 MiB")
	}
	return errors.Join(err, lines.Err())
}

var scopes = map[audit.Scope]string{
	audit.OneWorkspace: "one workspace",
	audit.Selection:    "some generations and their actions",
}

func (t *terminal) verification(r audit.Report, against *audit.Checkpoint) {
	t.problems(r.Problems)
	size := count(r.Records, "record") + " in " + count(r.Chains, "chain")
	if !r.OK {
		t.linef("Found %s among %s.", count(len(r.Problems), "problem"), size)
		return
	}
	t.linef("%s: %s, none changed or missing", t.paint(green, "✓ verified"), size)
	t.field("scope", scopes[r.Scope])
	if r.Erased > 0 {
		t.field("erased", count(r.Erased, "record")+", each named by a tombstone")
	}
	if against != nil {
		t.field("unchanged to", against.String())
	}
	if r.Checkpoint != nil {
		t.field("checkpoint", r.Checkpoint.String())
	}
}

func (t *terminal) problems(problems []ledger.Problem) {
	for _, p := range problems {
		t.linef("%s %s", t.paint(red, "✗"), p)
	}
}

type checkpointCmd struct {
	verifyCmd
}

// Run prints no checkpoint of a ledger that does not verify.
func (c *checkpointCmd) Run(ctx context.Context, t *terminal) error {
	report, err := c.check(ctx)
	switch {
	case err != nil:
		return err
	case !report.OK:
		return errors.New(report.Problems[0].String() + "\n`draftgate audit verify` names every problem")
	case report.Checkpoint == nil:
		return errors.New("an export by principal or time has no checkpoint")
	case c.JSON:
		return t.json(map[string]any{"checkpoint": report.Checkpoint})
	}
	t.linef("%s", report.Checkpoint)
	return nil
}
