package dialect_test

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/draftgate/draftgate/adapters/dialect"
)

// stream is a body, written with ' for ", and what it must give.
type stream struct {
	name, body       string
	verdict, content string
	broken           bool // the body ends with an error
}

// events frames each of its arguments as the data of an event.
func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func quotes(s string) string { return strings.ReplaceAll(s, "'", `"`) }

func (s stream) reader() io.Reader {
	if s.broken {
		return io.MultiReader(strings.NewReader(quotes(s.body)), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	return strings.NewReader(quotes(s.body))
}

var streams = map[dialect.Name][]stream{
	dialect.OpenAIChat:      chatStreams,
	dialect.OpenAIResponses: responsesStreams,
	dialect.Anthropic:       anthropicStreams,
	dialect.Gemini:          geminiStreams,
}

func TestStreams(t *testing.T) {
	for name, list := range streams {
		for _, s := range list {
			t.Run(fmt.Sprintf("%s/%s", name, s.name), func(t *testing.T) {
				got := read(t, name, s.reader())
				if got.verdict() != s.verdict || got.content() != quotes(s.content) {
					t.Errorf("got  %s, %s\nwant %s, %s\n%v %s", got.verdict(), got.content(), s.verdict, quotes(s.content), got.err, got.end.Detail)
				}
				if said := fmt.Sprint(got.end, got.err); strings.Contains(said, "SECRET") {
					t.Errorf("the verdict quotes content: %s", said)
				}
				if again := read(t, name, iotest.OneByteReader(s.reader())); !reflect.DeepEqual(again, got) {
					t.Errorf("byte by byte it gives %v, not %v", again, got)
				}
			})
		}
	}
}
