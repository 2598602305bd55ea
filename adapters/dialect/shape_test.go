package dialect_test

import (
	"strings"
	"testing"

	"github.com/draftgate/draftgate/adapters/dialect"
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
