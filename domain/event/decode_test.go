package event_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

const limit = 1 << 20

func delta(d event.Delta) event.Event { return event.Event{Seq: 1, Type: event.TypeDelta, Delta: d} }
func text(s string) event.Event {
	return delta(event.Delta{Item: "0", Kind: event.Text, Text: s})
}
func end(e event.End) event.Event { return event.Event{Seq: 1, Type: event.TypeEnd, End: &e} }

var accepted = map[string]event.Event{
	`{"seq":0,"type":"open","schema":null}`: {Type: event.TypeOpen, Open: &event.Open{}},
	`{"seq":0,"type":"open","policy":"p","session":"s","tools":{"t":{"type":"object"}},"metadata":{"k":"v"}}`: {
		Type: event.TypeOpen, Open: &event.Open{
			Policy: "p", Session: "s", Metadata: map[string]string{"k": "v"},
			Tools: map[string]jsontext.Value{"t": []byte(`{"type":"object"}`)},
		},
	},
	`{"seq":1,"type":"delta","text":"a\n\"\\\/\u00e9\ud83d\ude00"}`: text("a\n\"\\/é😀"),
	`{ "text" : "a", "type" : "d\u0065lta", "seq" : 1 }`:            text("a"),
	`{"seq":1,"type":"delta","text":null,"item":null,"last":null}`:  text(""),
	`{"seq":1,"type":"delta","item":"c","kind":"tool_call","call_id":"i","name":"n","text":"{","last":true}`: delta(
		event.Delta{Item: "c", Kind: event.ToolCall, CallID: "i", Name: "n", Text: "{", Last: true}),
	`{"seq":1,"type":"end","status":"completed","usage":{"n":1},"sha256":"` + strings.Repeat("Ab", 32) + `"}`: end(
		event.End{Status: event.Completed, Usage: []byte(`{"n":1}`), SHA256: strings.Repeat("ab", 32)}),
	`{"seq":1,"type":"end","status":"incomplete","reason":"length"}`: end(event.End{
		Status: event.Incomplete, Reason: domain.Length, FinishReason: "length", Detail: "the producer ended the stream as incomplete (length)"}),
	`{"seq":1,"type":"end","status":"failed","reason":"busy"}`: end(event.End{
		Status: event.Failed, Reason: domain.ProviderError, FinishReason: "busy", Detail: "the producer ended the stream as failed (busy)"}),
}

const (
	openHead  = `{"seq":0,"type":"open",`
	deltaHead = `{"seq":1,"type":"delta",`
	endHead   = `{"seq":1,"type":"end","status":"completed",`
)

var refused = [][2]string{
	{``, `the line is not a JSON object`},
	{`["secret"]`, `the line is not a JSON object`},
	{deltaHead + `"text":"secret`, `the JSON is cut short`},
	{deltaHead + `"text":secret}`, `the JSON is broken at byte 31`},
	{deltaHead + `"text":"a","text":"b"}`, `the field "text" is repeated`},
	{deltaHead + `"text":"a"}{}`, `more follows the object; put each event on a line of its own`},
	{`{"seq":1}`, `"type" must be open, delta or end`},
	{`{"type":"delta"}`, `"seq" is missing`},
	{`{"seq":-1}`, `"seq" must be a whole number, 0 or more`},
	{`{"seq":1.5}`, `"seq" must be a whole number, 0 or more`},
	{`{"seq":9223372036854775808}`, `"seq" must be a whole number, 0 or more`},
	{`{"seq":0,"type":"delta"}`, `seq 0 is the open event; deltas and the end count from 1`},
	{`{"seq":1,"type":"open"}`, `seq 0 is the open event; deltas and the end count from 1`},
	{deltaHead + `"txet":"secret"}`, `a delta has no field "txet"`},
	{deltaHead + `"text":["secret"]}`, `"text" must be a string`},
	{deltaHead + `"last":1}`, `"last" must be true or false`},
	{deltaHead + `"kind":"image"}`, `"kind" must be text, reasoning, refusal or tool_call`},
	{deltaHead + `"name":"n"}`, `"name" and "call_id" need "kind":"tool_call"`},
	{deltaHead + `"item":"\u001b"}`, `"item" must be at most 256 bytes of printable text`},
	{deltaHead + `"kind":"tool_call","name":"\ud83d"}`, `"name" must be at most 256 bytes of printable text`},
	{deltaHead + `"kind":"tool_call","call_id":"` + strings.Repeat("x", 257) + `"}`, `"call_id" must be at most 256 bytes of printable text`},
	{openHead + `"text":"secret"}`, `there is no field "text"`},
	{openHead + `"metadata":{"k":1}}`, `the field "metadata/k" has the wrong type`},
	{openHead + `"source":"robot"}`, `"source" must be model or human`},
	{openHead + `"parent":"a.b"}`, `"parent" must be 1 to 128 of the characters A-Z, a-z, 0-9, _ and -`},
	{openHead + `"session":"` + strings.Repeat("x", 1025) + `"}`, `"session" is longer than 1024 bytes`},
	{`{"seq":1,"type":"end"}`, `"status" must be completed, incomplete or failed`},
	{endHead + `"sha256":"abcd"}`, `"sha256" must be 64 hexadecimal digits`},
	{endHead + `"usage":7}`, `"usage" must be an object of at most 16384 bytes`},
	{endHead + `"reason":"a\nb"}`, `"reason" must be at most 256 bytes of printable text`},
}

func TestDecodeAndRoundTrip(t *testing.T) {
	for line, want := range accepted {
		written, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range []string{line, "\ufeff " + line + "\r\n", string(written)} {
			if got, err := event.Decode(event.Trim([]byte(line)), limit); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s\n got %+v, %v\nwant %+v", line, got, err, want)
			}
		}
	}
}

func TestDecodeNamesTheCause(t *testing.T) {
	for _, c := range refused {
		if _, err := event.Decode([]byte(c[0]), limit); !domain.Is(err, domain.CodeMalformed) || err.Error() != c[1] {
			t.Errorf("%.80s\n got %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestDecodeReadsNamesAsJSONDoes(t *testing.T) {
	if ev, err := event.Decode([]byte(deltaHead+`"\u0074ext":"a"}`), limit); err != nil || ev != text("a") {
		t.Errorf("an escaped name gave %+v, %v", ev, err)
	}
	if _, err := event.Decode([]byte(deltaHead+`"txet":"a","":1}`), limit); err == nil {
		t.Error("an empty name hid an unknown field")
	}
}

func TestDecodeLimit(t *testing.T) {
	line := []byte(deltaHead + `"text":"a"}`)
	if _, err := event.Decode(line, len(line)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := event.Decode(line, len(line)-1); !domain.Is(err, domain.CodeLimit) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestOpensAreEqualWhateverTheirLayout(t *testing.T) {
	first := event.Open{Schema: []byte(`{"a":1,"b":9007199254740993}`)}
	for schema, want := range map[string]bool{
		`{ "b": 9007199254740993, "a": 1 }`: true,
		`{"a":1,"b":9007199254740992}`:      false,
	} {
		if first.Equal(event.Open{Schema: []byte(schema)}) != want {
			t.Errorf("%s: want %v", schema, want)
		}
	}
}

// FuzzDecode holds the token scanner to what the JSON library reads.
func FuzzDecode(f *testing.F) {
	for line := range accepted {
		f.Add([]byte(line))
	}
	for _, c := range refused {
		f.Add([]byte(c[0]))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		given := bytes.Clone(line)
		ev, err := event.Decode(given, limit)
		if !bytes.Equal(given, line) {
			t.Fatal("Decode changed its input")
		}
		if err != nil {
			if !utf8.ValidString(err.Error()) {
				t.Fatalf("the message %q cannot be stored", err)
			}
			return
		}
		var want struct {
			Seq  int64  `json:"seq"`
			Text string `json:"text"`
		}
		err = json.Unmarshal(line, &want, jsontext.AllowInvalidUTF8(true))
		if err != nil || ev.Seq != want.Seq || utf8.ValidString(ev.Delta.Text) && ev.Delta.Text != want.Text {
			t.Fatalf("got %+v, but the library reads %+v, %v", ev, want, err)
		}
	})
}

func BenchmarkDecodeDelta(b *testing.B) {
	line := []byte(`{"seq":1234,"type":"delta","text":" a few words"}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := event.Decode(line, limit); err != nil {
			b.Fatal(err)
		}
	}
}
