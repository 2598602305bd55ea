package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

// target holds one of draftgate's figures to a limit, mostly by a peer's figure.
type target struct {
	unit, peer string
	rule       rule
	limit      float64
}

type rule struct {
	// result is what the limit applies to.
	result func(ours, theirs float64) float64
	// form writes a result, and bound says on which side of the limit it must be.
	form, bound string
}

func ratio(ours, theirs float64) float64 { return ours / theirs }

var (
	atMost      = rule{ratio, "%s×", "≤"}
	atLeast     = rule{ratio, "%s×", "≥"}
	addsAtMost  = rule{func(ours, theirs float64) float64 { return ours - theirs }, "%s more", "≤"}
	staysWithin = rule{func(ours, _ float64) float64 { return ours }, "%s", "≤"}
)

const notMeasured = "not measured"

// writeTable writes Markdown: a row for each target, then why any figure is missing.
func writeTable(out io.Writer, outcomes []outcome) {
	fmt.Fprintln(out, "| Workload | Measure | draftgate | Peer | Peer's | Result | Target | Met |")
	fmt.Fprintln(out, "|---|---|---:|---|---:|---:|---:|---|")
	var notes strings.Builder
	for _, o := range outcomes {
		about := o.about
		for _, t := range o.targets {
			fmt.Fprintf(out, "| %s | %s |\n", about, strings.Join(t.cells(o), " | "))
			about = ""
		}
		for _, e := range o.entries {
			if err := o.missing[e.who]; err != nil {
				fmt.Fprintf(&notes, "- %s, %s, %s: %.300s\n", o.name, e.who, notMeasured, strings.Join(strings.Fields(err.Error()), " "))
			}
		}
	}
	if notes.Len() > 0 {
		fmt.Fprint(out, "\n", &notes)
	}
}

func (t target) cells(o outcome) []string {
	ours, haveOurs := o.median(own, t.unit)
	theirs, haveTheirs := o.median(t.peer, t.unit)
	oursCell, theirsCell, resultCell, met := notMeasured, notMeasured, "", ""
	if haveOurs {
		oursCell = figure(ours)
	}
	if haveTheirs {
		theirsCell = figure(theirs)
	} else if t.peer == "" {
		theirsCell, haveTheirs = "", true
	}
	if haveOurs && haveTheirs {
		result := t.rule.result(ours, theirs)
		resultCell, met = fmt.Sprintf(t.rule.form, figure(result)), "no"
		if t.rule.bound == "≤" && result <= t.limit || t.rule.bound == "≥" && result >= t.limit {
			met = "yes"
		}
	}
	return []string{t.unit, oursCell, t.peer, theirsCell, resultCell, t.rule.bound + " " + fmt.Sprintf(t.rule.form, figure(t.limit)), met}
}

// figure rounds to three significant digits.
func figure(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
