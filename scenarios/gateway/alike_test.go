package gateway_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
)

// Frames that are like the one before take a shorter way through the gateway, and
// must keep every promise of the longer one.
func TestRunsOfLikeFrames(t *testing.T) {
	t.Parallel()
	b := start(t, "policies: {default: {undeclared_tools: accept, guardrails: [{preset: pii_shield}]}}")
	answer := mock.Answer{
		Text: slices.Repeat([]string{"Write", " to ", "ann@ex", "ample", ".org", " or ", "\"not\"", ". "}, 3), Padded: true,
		Tool: "note", Arguments: `{"text":"one \"two\" three four five six seven eight nine"}`, Pieces: 12, Calls: 2,
	}
	for _, name := range []dialect.Name{dialect.OpenAIChat, dialect.OpenAIResponses, dialect.Anthropic} {
		t.Run(string(name), func(t *testing.T) {
			body := answer.In(name, true)
			want := read(t, name, strings.NewReplacer("ann@example.org", "[EMAIL]", "ann@ex", "[EMAIL]", `"ample"`, `""`, `".org"`, `""`).Replace(body))
			relayed, _ := b.relay(t, name, body, "default")
			equal(t, read(t, name, relayed.Body), want)
			var next int64
			for line := range strings.Lines(relayed.Body) {
				if number := gjson.Get(strings.TrimPrefix(line, "data: "), "sequence_number"); number.Exists() {
					equal(t, number.Int(), next)
					next++
				}
			}

			cut := answer
			cut.Length = true
			if relayed, _ = b.relay(t, name, cut.In(name, true), "default"); strings.Contains(relayed.Body, "six") || read(t, name, relayed.Body).Calls != nil {
				t.Errorf("a call that was not committed went out:\n%s", relayed.Body)
			}

			planted := strings.ReplaceAll(body, `"obfuscation":"q7XbN0aZk"`, `"obfuscation":"bob@example.org"`)
			if planted == body && name != dialect.Anthropic {
				t.Fatal("no padding was replaced")
			}
			if relayed, _ = b.relay(t, name, planted, "default"); strings.Contains(relayed.Body, "bob@") {
				t.Errorf("padding went out unguarded:\n%s", relayed.Body)
			}
		})
	}
}

// Of two items that came alike, one may have been part of a match.
func TestARepeatOfTwinsGivesNothingAway(t *testing.T) {
	t.Parallel()
	b := start(t, "policies: {default: {guardrails: [{preset: pii_shield}]}}")
	twins := mock.Answer{Text: []string{"ann", " and ", "ann", " or ", "ann", "@example.org", " and ", "ann", " end"}, Apart: true}
	relayed, view := b.relay(t, dialect.OpenAIResponses, twins.In(dialect.OpenAIResponses, true), "default")
	equal(t, view.Get("result.text").Str, "ann and ann or [EMAIL] and ann end")
	for line := range strings.Lines(relayed.Body) {
		event := gjson.Parse(strings.TrimPrefix(line, "data: "))
		if event.Get("output_index").Int() == 4 && strings.Contains(line, `"ann"`) || event.Get("response.output.4.content.0.text").Str == "ann" {
			t.Errorf("the start of the match went out in %s", line)
		}
	}
}
