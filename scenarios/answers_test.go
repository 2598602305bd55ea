package scenarios_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// answer is what a model has to say, however it is cut into events.
type answer struct {
	text, reasoning string
	// arguments has those of each call. Call i is to the tool named "tool" and i.
	arguments []string
}

var words = []string{"the", "parcel", "Zoë", "€12", "日本語", "🎉", "👩‍🚀", `"quoted"`, `back\slash`, "\n", "\n\ndata:", "\t", "<b>", "\u2028"}

// phrase ends with a space, so that no guardrail holds back its tail.
func phrase(r *rand.Rand, length int) (text string) {
	for range length {
		text += words[r.IntN(len(words))] + " "
	}
	return text
}

func newAnswer(r *rand.Rand) answer {
	a := answer{text: phrase(r, 1+r.IntN(20)), reasoning: phrase(r, r.IntN(4))}
	for range r.IntN(3) {
		a.arguments = append(a.arguments, fmt.Sprintf(`{"n":%d%d,"note":%s}`, 1+r.Uint64()/2, r.Uint64(), rig.Quote(phrase(r, 2))))
	}
	return a
}

// chop cuts a list into pieces of 1 to most elements.
func chop[T any](r *rand.Rand, list []T, most int) (pieces [][]T) {
	for len(list) > 0 {
		n := min(1+r.IntN(most), len(list))
		pieces, list = append(pieces, list[:n]), list[n:]
	}
	return pieces
}

// literals cuts text into JSON strings, with no regard for its characters: between
// UTF-16 units, as JavaScript would, or between bytes.
func literals(r *rand.Rand, text string) (pieces []string) {
	var units []string
	if r.IntN(2) == 0 {
		for _, unit := range utf16.Encode([]rune(text)) {
			units = append(units, fmt.Sprintf(`\u%04x`, unit))
		}
	} else {
		for _, b := range []byte(text) {
			if b < ' ' || b == '"' || b == '\\' {
				units = append(units, fmt.Sprintf(`\u%04x`, b))
			} else {
				units = append(units, string([]byte{b}))
			}
		}
	}
	for _, piece := range chop(r, units, 1+r.IntN(24)) {
		pieces = append(pieces, `"`+strings.Join(piece, "")+`"`)
	}
	return pieces
}

// events cuts the answer at random, and interleaves its buffers.
func (a answer) events(r *rand.Rand) []string {
	type buffer struct {
		fields string
		pieces []string
	}
	buffers := []*buffer{{`"kind":"text"`, literals(r, a.text)}}
	if a.reasoning != "" {
		buffers = append(buffers, &buffer{`"kind":"reasoning"`, literals(r, a.reasoning)})
	}
	for i, arguments := range a.arguments {
		buffers = append(buffers, &buffer{fmt.Sprintf(`"kind":"tool_call","item":"c%d","name":"tool%[1]d"`, i), literals(r, arguments)})
	}
	end := `"type":"end","status":"completed"`
	if len(buffers) == 1 {
		end += fmt.Sprintf(`,"sha256":"%x"`, sha256.Sum256([]byte(a.text)))
	}

	events := []string{rig.Open("{}")}
	// Buffers begin in order, since that is the order of the calls.
	for begun := 0; len(buffers) > 0; {
		i := r.IntN(min(begun+1, len(buffers)))
		b := buffers[i]
		begun = max(begun, i+1)
		events = append(events, fmt.Sprintf(`{"seq":%d,"type":"delta",%s,"text":%s}`, len(events), b.fields, b.pieces[0]))
		if b.pieces = b.pieces[1:]; len(b.pieces) == 0 {
			buffers, begun = slices.Delete(buffers, i, i+1), begun-1
		}
	}
	return append(events, fmt.Sprintf(`{"seq":%d,%s}`, len(events), end))
}

func (a answer) tools() (names []string) {
	for i := range a.arguments {
		names = append(names, fmt.Sprint("tool", i))
	}
	return names
}

func (a answer) checkResult(t *testing.T, view rig.Reply) {
	t.Helper()
	var names, arguments []string
	for _, call := range view.Get("result.tool_calls").Array() {
		names, arguments = append(names, call.Get("name").Str), append(arguments, call.Get("arguments").Raw)
	}
	if view.Get("state").Str != "committed" || view.Get("result.text").Str != a.text || view.Get("result.reasoning").Str != a.reasoning ||
		!slices.Equal(names, a.tools()) || !slices.Equal(arguments, a.arguments) {
		t.Errorf("want %q committed, got %v", a, view)
	}
}

func (a answer) checkDraft(t *testing.T, seen rig.Seen) {
	t.Helper()
	if seen.State != "committed" || seen.Text != a.text || seen.Reasoning != a.reasoning || !slices.Equal(seen.Calls, a.tools()) {
		t.Errorf("want %q committed, but a viewer has %+v", a, seen)
	}
}
