package main

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"slices"
)

// The chart brings its own background, so that it can be read on any page, and
// follows the reader's colour scheme.
const chartHead = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>draftgate beside its peers</title>
<style>
svg { --page: #ffffff; --ink: #1f2328; --soft: #59636e; --peer: #afb8c1; --own: #0969da; font: 13px system-ui, sans-serif }
@media (prefers-color-scheme: dark) { svg { --page: #0d1117; --ink: #f0f6fc; --soft: #9198a1; --peer: #59636e; --own: #4493f8 } }
text { fill: var(--ink) } text.own, .title { font-weight: 600 } .unit { fill: var(--soft) }
.page { fill: var(--page) } rect.peer { fill: var(--peer) } rect.own { fill: var(--own) }
</style>
<rect class="page" width="100%%" height="100%%" rx="8"/>
`

const (
	chartColumns, chartMargin          = 2, 20
	panelWidth, panelHeight            = 440, 144
	nameWidth, longestBar, barDistance = 130, 240, 22
)

// chart draws a panel of bars for each measure that has a peer. Every scale starts at 0.
func chart(outcomes []outcome) []byte {
	var body bytes.Buffer
	panels := 0
	for _, o := range outcomes {
		for _, t := range slices.CompactFunc(slices.Clone(o.targets), func(a, b target) bool { return a.unit == b.unit }) {
			if len(o.entries)-len(o.missing) < 2 {
				continue
			}
			fmt.Fprintf(&body, `<g transform="translate(%d %d)">`+"\n",
				chartMargin+panels%chartColumns*panelWidth, chartMargin+panels/chartColumns*panelHeight)
			drawPanel(&body, o, t)
			body.WriteString("</g>\n")
			panels++
		}
	}
	rows := (panels + chartColumns - 1) / chartColumns
	return fmt.Appendf(nil, chartHead+"%[3]s</svg>\n", chartMargin+chartColumns*panelWidth, chartMargin+rows*panelHeight, &body)
}

func drawPanel(svg *bytes.Buffer, o outcome, t target) {
	type bar struct {
		who   string
		value float64
	}
	var bars []bar
	for _, e := range o.entries {
		if value, ok := o.median(e.who, t.unit); ok {
			bars = append(bars, bar{e.who, value})
		}
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(a.value, b.value) })
	better := map[string]string{"≤": "less", "≥": "more"}[t.rule.bound]
	fmt.Fprintf(svg, `<text class="title" y="12">%s</text><text class="unit" y="30">%s, %s is better</text>`+"\n", html.EscapeString(o.about), t.unit, better)
	for i, b := range bars {
		class, y, width := "peer", 40+i*barDistance, max(1, longestBar*b.value/bars[len(bars)-1].value)
		if b.who == own {
			class = "own"
		}
		fmt.Fprintf(svg, `<text class="%s" y="%d">%s</text><rect class="%[1]s" x="%[4]d" y="%d" width="%.1f" height="16" rx="2"/><text class="%[1]s" x="%.1[7]f" y="%[2]d">%[8]s</text>`+"\n",
			class, y+13, b.who, nameWidth, y, width, nameWidth+width+6, figure(b.value))
	}
}
