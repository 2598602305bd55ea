package dialect_test

import (
	"strings"
	"testing"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// An event that only begins and ends as the one before did is read as what it is.
func TestEventsOfOneShape(t *testing.T) {
	var body string
	for _, middle := range []string{`"a"`, `"longer \"one\""`, `""`, `"b"`, `"c","refusal":"no"`, `"d"`, `"e"`} {
		body += `data: {"choices":[{"delta":{"content":` + middle + `},"index":0}]}` + "\n\n"
	}
	got := read(t, dialect.OpenAIChat, strings.NewReader(body))
	if text := got.joined(event.Text) + "|" + got.joined(event.Refusal); text != `alonger "one"bcde|no` {
		t.Errorf("got %s", text)
	}
}

// Numbers and padding may change along with the text, but must still be JSON.
func TestWhatChangesBesideTheText(t *testing.T) {
	frame := func(number, text, padding string) string {
		return `data: {"type":"response.output_text.delta","sequence_number":` + number + `,"delta":` + text + `,"obfuscation":` + padding + "}\n\n"
	}
	good := [][3]string{{"8", `"a"`, `"xy"`}, {"9", `"b\\"`, `""`}, {"10", `"long \"one\""`, `"x\u0079z"`}, {"11", `"c"`, `"longest"`}}
	var body string
	for _, parts := range good {
		body += frame(parts[0], parts[1], parts[2])
	}
	for _, bad := range [][3]string{
		{"012", `"d"`, `""`}, {"", `"d"`, `""`}, {"12", `"d\x"`, `""`}, {"12", `"d\"`, `""`}, {"12", "\"\t\"", `""`}, {"12", `"d"`, `"\u00"`}, {"12", `"d"`, `"`},
	} {
		r := dialect.NewReader(dialect.OpenAIResponses, strings.NewReader(body+frame(bad[0], bad[1], bad[2])), domain.DefaultLimits())
		for _, want := range good {
			f, err := r.Next()
			if err != nil {
				t.Fatal(err)
			}
			at := func(s dialect.Span) string { return string(f.Data[s.From:s.To]) }
			if got := [3]string{at(f.Number), at(f.Deltas[0].Span), at(f.Padding)}; got != want || f.Shape != 1 {
				t.Fatalf("got %q in shape %d, want %q in the first", got, f.Shape, want)
			}
		}
		if _, err := r.Next(); err == nil || !strings.Contains(err.Error(), "not JSON") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}
