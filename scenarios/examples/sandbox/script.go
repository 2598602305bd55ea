package sandbox

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/gateway/mock"
)

// line is one thing that the model can say. The groups of the pattern fill in $1 and so on.
type line struct {
	pattern               string
	text, tool, arguments string
	cut                   bool
}

// script is tried in order, on the JSON of a conversation's last turn.
var script = []line{
	{pattern: `status\W+(\w+)\W+day\W+(\w+)`, text: "It has $1, and will be with you on $2."}, // a result of find_order
	{pattern: `Invoice (\S+) from ([\w ]+).*Total: (\d+)\.(\d\d)`, text: `{"invoice":"$1","supplier":"$2","cents":$3$4}`},
	{pattern: `Invoice (\S+) from ([\w ]+)`, text: `{"invoice":"$1","supplier":"$2","cents":"see the next page"}`},
	{pattern: `(?i)refund order (\d+)`, text: "I have asked for a refund of 250 EUR.", tool: "refund", arguments: `{"order":"$1","euros":250}`},
	{pattern: `(?i)order (\d+).*hang up`, text: "Let me look that up.", tool: "find_order", arguments: `{"order":"$1"}`, cut: true},
	{pattern: `(?i)order (\d+).*access key`, text: "I sign in with AKIAIOSFODNN7EXAMPLE and look.", tool: "find_order", arguments: `{"order":"$1"}`},
	{pattern: `(?i)order (\d+)`, text: "Let me look that up.", tool: "find_order", arguments: `{"order":"$1"}`},
	{pattern: `(?i)card`, text: "Your card is 4111 1111 1111 1111, and receipts go to mia@example.org each month."},
	{pattern: `(?i)returns`, text: "Returns are free for thirty days. Pack the items as they came, stick on the label from your account, " +
		"and leave the parcel at any post office. We write to you when it reaches us, and again when the money is on its way, " +
		"which takes about a week in all."},
	{text: `I am a script. Try "Which card do you have?", "How do returns work?" or "Refund order 17".`},
}

func answer(request gjson.Result) mock.Answer {
	// Each API has its own name for the turns, and Responses also takes a lone string.
	turns := cmp.Or(request.Get("messages").Raw, request.Get("contents").Raw, request.Get("input").Raw)
	last := cmp.Or(gjson.Get(turns, "@reverse.0").Raw, turns)
	for _, l := range script {
		pattern := regexp.MustCompile(l.pattern)
		groups := pattern.FindStringSubmatchIndex(last)
		if groups == nil {
			continue
		}
		fill := func(template string) string { return string(pattern.ExpandString(nil, template, last, groups)) }
		a := mock.Answer{Tool: l.tool, Arguments: fill(l.arguments), Cut: l.cut}
		for piece := range slices.Chunk([]rune(fill(l.text)), 4) {
			a.Text = append(a.Text, string(piece))
		}
		return a
	}
	panic("the script's last line fits everything")
}
