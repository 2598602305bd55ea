package dialect_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

func body(s string) io.Reader { return strings.NewReader(quotes(s)) }

func discard(event.Delta) error { return nil }

// silent stands for a live pipe with nothing more in it.
type silent struct{ t *testing.T }

func (s silent) Read([]byte) (int, error) {
	s.t.Error("the reader waited for more than it needed")
	return 0, io.EOF
}

func TestParse(t *testing.T) {
	for name := range streams {
		if got, err := dialect.Parse(string(name)); got != name || err != nil {
			t.Errorf("Parse(%q) = %q, %v", name, got, err)
		}
		if _, err := dialect.Parse("openai"); !domain.Is(err, domain.CodeInvalid) || !strings.Contains(err.Error(), string(name)) {
			t.Errorf("the error %v does not offer %s", err, name)
		}
	}
}

func TestDeltasAreEmittedAtOnce(t *testing.T) {
	enough := errors.New("enough")
	_, err := dialect.Read(dialect.OpenAIChat, io.MultiReader(body(events(hi)), silent{t}), domain.DefaultLimits(), func(d event.Delta) error {
		if want := (event.Delta{Item: "0", Kind: event.Text, Text: "Hi"}); d != want {
			t.Errorf("got %+v, want %+v", d, want)
		}
		return enough
	})
	if !errors.Is(err, enough) {
		t.Errorf("got %v, want the error of emit", err)
	}
}

func TestEndCarriesTheProvidersWords(t *testing.T) {
	got := read(t, dialect.Anthropic, body(textBlock+endTurn))
	want := event.End{Status: event.Completed, FinishReason: "end_turn", ProviderID: "msg_1", Usage: []byte(`{"input_tokens":5,"output_tokens":9}`)}
	if !reflect.DeepEqual(got.end, want) || !got.items[event.Text][0].Last {
		t.Errorf("got %+v, want %+v and a closed item", got, want)
	}
	for text, detail := range map[string]string{
		overloaded:       "the provider sent an error (overloaded_error)",
		events(hi, stop): "the body was read as anthropic, but looks like openai-chat",
		events(stopReason(strings.Repeat("x", 65)), messageStop): "the provider ended with unknown",
	} {
		if got := read(t, dialect.Anthropic, body(text)).end.Detail; got != detail {
			t.Errorf("got %q, want %q", got, detail)
		}
	}
}

func TestLargeEvents(t *testing.T) {
	text := strings.Repeat("x", 2<<20)
	if got := read(t, dialect.OpenAIResponses, body(events(textDelta("x"), completed(message(text))))); got.verdict() != "completed" || got.joined(event.Text) != text {
		t.Errorf("an event of 2 MiB gives %s and %d bytes", got.verdict(), len(got.joined(event.Text)))
	}

	small := domain.DefaultLimits()
	small.ProviderEvent, small.Items, small.Output, small.JSONDepth = 4<<20, 2, 10, 2
	for _, c := range []struct {
		name        dialect.Name
		body, limit string
	}{
		{dialect.OpenAIChat, events(says(text + text)), "limits.provider_event"},
		{dialect.OpenAIChat, events(`{'choices':[` + strings.Repeat("0,", 1<<20) + `0]}`), "limits.provider_event"},
		{dialect.Anthropic, events(blockStart(0, `'type':'text'`), blockStart(1, `'type':'text'`), blockStart(2, `'type':'text'`)), "limits.items"},
		{dialect.Gemini, events(callOpens, partial(`{'jsonPath':'$.s','stringValue':'01234567890'}`)), "limits.output"},
		{dialect.Gemini, events(callOpens, partial(`{'jsonPath':'$.a.b.c','boolValue':true}`)), "limits.json_depth"},
	} {
		_, err := dialect.Read(c.name, body(c.body), small, discard)
		if fault, ok := errors.AsType[*domain.Fault](err); !ok || fault.Reason != domain.LimitExceeded || !strings.Contains(fault.Detail, c.limit) {
			t.Errorf("got %v, want a fault that names %s", err, c.limit)
		}
	}
	if got := read(t, dialect.Gemini, body(events(strings.Repeat("[", 1<<20)))).verdict(); got != "fault/malformed_event" {
		t.Errorf("endless nesting gives %s", got)
	}
}

func TestFramesHaveRoles(t *testing.T) {
	for _, c := range []struct {
		name dialect.Name
		body string
		want []dialect.Role
	}{
		{dialect.OpenAIChat, events(says(""), hi, calls(`{'id':'a'}`), `{'choices':[{'index':1}]}`, stop, chatError, done) + "data: {",
			[]dialect.Role{0, dialect.Content, dialect.ToolCall, dialect.ExtraChoice, dialect.Terminal, dialect.Error, dialect.Terminal, dialect.Cut}},
		{dialect.Anthropic, events(messageStart, toolStart, blockDelta(1, "partial_json", ""), blockStop(1)) + endTurn,
			[]dialect.Role{0, dialect.ToolCall, dialect.ToolCall, dialect.ToolCall, dialect.Terminal, dialect.Terminal}},
		{dialect.OpenAIResponses, events(numbered(0, textDelta("a")), numbered(0, textDelta("a")), textDone("a"), callAdded, itemDone(function("a", "{}")), completed("")),
			[]dialect.Role{dialect.Content, dialect.Duplicate, dialect.Repeat, dialect.ToolCall, dialect.ToolCall | dialect.Repeat, dialect.Terminal | dialect.Repeat}},
	} {
		var got []dialect.Role
		r := dialect.NewReader(c.name, body(c.body), domain.DefaultLimits())
		for frame, err := r.Next(); err == nil; frame, err = r.Next() {
			got = append(got, frame.Role)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %b, want %b", c.name, got, c.want)
		}
	}
}

func TestDetect(t *testing.T) {
	limits := domain.DefaultLimits()
	for name, list := range streams {
		s := list[slices.IndexFunc(list, func(s stream) bool { return s.name == "not streamed" })]
		if got, _, err := dialect.Detect(s.reader(), limits); got != name {
			t.Errorf("a whole response of %s gives %q, %v", name, got, err)
		}
	}
	if got, _, err := dialect.Detect(io.MultiReader(body(": hello\n\n"+events(`{'type':'ping'}`, messageStart)), silent{t}), limits); got != dialect.Anthropic {
		t.Errorf("a live pipe gives %q, %v", got, err)
	}
	for _, text := range []string{"", "hello\n", chatError, overloaded, events(done), `{"seq":0,"type":"open"}`} {
		_, r, err := dialect.Detect(body(text), limits)
		if kept, _ := io.ReadAll(r); !domain.Is(err, domain.CodeInvalid) || !strings.Contains(err.Error(), "--dialect") || string(kept) != quotes(text) {
			t.Errorf("%q gives %v and keeps %q", text, err, kept)
		}
	}

	// A connection that breaks while its head is read must not seem to end.
	name, r, _ := dialect.Detect(iotest.TimeoutReader(body("data: "+geminiStop)), limits)
	if got := read(t, name, r).verdict(); got != "incomplete/interrupted" {
		t.Errorf("a broken connection gives %s", got)
	}

	limits.ProviderEvent = 100
	if _, _, err := dialect.Detect(body(strings.Repeat(": ping\n\n", 1000)), limits); !domain.Is(err, domain.CodeLimit) {
		t.Errorf("endless comments give %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, list := range streams {
		for _, s := range list {
			f.Add([]byte(quotes(s.body)))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, r, _ := dialect.Detect(bytes.NewReader(data), domain.DefaultLimits())
		if kept, _ := io.ReadAll(r); !bytes.Equal(kept, data) {
			t.Error("Detect changed the body")
		}
		for name := range streams {
			whole := read(t, name, bytes.NewReader(data))
			if split := read(t, name, iotest.OneByteReader(bytes.NewReader(data))); !reflect.DeepEqual(whole, split) {
				t.Errorf("%s: whole it gives %v, and byte by byte %v", name, whole, split)
			}
		}
	})
}
