package audit

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Report is the verdict on an export.
type Report struct {
	OK       bool             `json:"ok"`
	Problems []ledger.Problem `json:"problems"`
	Scope    Scope            `json:"scope"`
	Records  int              `json:"records"`
	Erased   int              `json:"erased"`
	Chains   int              `json:"chains"`
	LastSeq  uint64           `json:"last_seq"`
	// Checkpoint is set if all holds, unless the export is a Selection, which an
	// erasure can change.
	Checkpoint *Checkpoint `json:"checkpoint,omitzero"`
}

// Checker verifies what an Exporter wrote. The zero value is ready to use.
type Checker struct {
	// Against is an earlier checkpoint, through which the export must pass.
	Against *Checkpoint

	v      ledger.Verifier
	scope  Scope
	lines  int
	sum    Checkpoint
	passed bool
	// end is the checkpoint on the latest line, if it had one.
	end *Checkpoint
}

type line struct {
	Seq        uint64         `json:"seq"`
	Record     jsontext.Value `json:"record"`
	Scope      Scope          `json:"scope"`
	After      uint64         `json:"after"`
	Checkpoint *Checkpoint    `json:"checkpoint"`
}

// Line takes the next line, and returns the number of the latest record.
func (c *Checker) Line(text []byte) uint64 {
	c.lines++
	if text = event.Trim(text); len(text) == 0 {
		return c.sum.Seq
	}
	l := line{Scope: WholeLedger}
	if json.Unmarshal(text, &l, json.RejectUnknownMembers(true)) != nil || l.Seq == 0 ||
		l.Scope != WholeLedger && l.Scope != OneWorkspace && l.Scope != Selection {
		c.v.Report(c.sum.Seq+1, "", fmt.Sprintf("line %d is not a line of an export", c.lines))
		return c.sum.Seq
	}
	if c.scope == "" {
		c.scope, c.v.Excerpt, c.v.Selection = l.Scope, l.Scope != WholeLedger, l.Scope == Selection
	}
	switch {
	case l.Scope != c.scope:
		c.v.Report(l.Seq, "", "it is from another export")
	case c.v.Excerpt && l.After > c.sum.Seq:
		c.v.Report(l.After, "", "it is missing")
	case c.v.Excerpt && l.After < c.sum.Seq && l.Seq > c.sum.Seq:
		c.v.Report(c.sum.Seq, "", "it was not exported at this place")
	}
	e := ledger.Entry{Seq: l.Seq, Data: l.Record}
	if l.Record.Kind() == 'n' {
		c.v.Lose(l.Seq)
	} else {
		c.v.Add(e)
	}
	c.sum.add(e)
	c.end, c.passed = l.Checkpoint, c.passed || c.Against != nil && c.sum == *c.Against
	return l.Seq
}

// Close gives the verdict. For an export that comes straight from a server, last is
// the end of its ledger; for a file it is 0.
func (c *Checker) Close(last uint64) Report {
	v, before := &c.v, len(c.v.Problems)
	if c.scope != "" {
		v.Reach(last)
	}
	switch {
	case c.scope == "":
		if last == 0 && before == 0 {
			v.Report(1, "", "it is missing: the export is empty")
		}
	case c.end == nil && len(v.Problems) == before:
		v.Report(c.sum.Seq+1, "", fmt.Sprintf("it or a later one is missing: the export breaks off after record %d", c.sum.Seq))
	case len(v.Problems) == 0 && *c.end != c.sum:
		v.Report(c.sum.Seq, "", "the records up to it are not those that were exported")
	}
	switch {
	case c.Against == nil || c.passed || *c.Against == Checkpoint{}:
	case c.Against.Seq > c.sum.Seq:
		v.Report(c.Against.Seq, "", "it is missing: the checkpoint lies past the end")
	default:
		v.Report(c.Against.Seq, "", "the history up to it is not the checkpoint's: it was changed, or the checkpoint is of another ledger or workspace")
	}
	r := Report{
		OK: len(v.Problems) == 0, Problems: v.Problems, Scope: cmp.Or(c.scope, OneWorkspace),
		Records: v.Records, Erased: v.Erased, Chains: v.Chains(), LastSeq: c.sum.Seq,
	}
	if r.OK && c.scope != Selection {
		r.Checkpoint = &c.sum
	}
	return r
}
