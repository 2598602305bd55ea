package dialect_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/scenarios/corpus"
)

// recording is a body and the result expected of it.
type recording struct {
	dialect dialect.Name
	body    []byte

	Outcome      string `json:"outcome"`
	FinishReason string `json:"finish_reason"`
	Text         string `json:"text"`
	Reasoning    string `json:"reasoning"`
	ToolCalls    []struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
	} `json:"tool_calls"`
}

func eachRecording(t *testing.T, test func(*testing.T, recording)) {
	paths, _ := filepath.Glob(filepath.Join(corpus.Dir(t, "streams"), "*", "*.sse"))
	if len(paths) == 0 {
		t.Fatal("the corpus is empty")
	}
	for _, path := range paths {
		rec := recording{dialect: dialect.Name(filepath.Base(filepath.Dir(path)))}
		t.Run(string(rec.dialect)+"/"+filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			expected, err := os.ReadFile(strings.TrimSuffix(path, "sse") + "json")
			if err == nil {
				err = json.Unmarshal(expected, &rec)
			}
			if err == nil {
				rec.body, err = os.ReadFile(path)
			}
			if err != nil {
				t.Fatal(err)
			}
			test(t, rec)
		})
	}
}

func TestRecordingsGiveTheirResult(t *testing.T) {
	eachRecording(t, func(t *testing.T, rec recording) {
		got := read(t, rec.dialect, bytes.NewReader(rec.body))
		var calls, wantCalls []string
		for _, c := range rec.ToolCalls {
			wantCalls = append(wantCalls, c.Name+canonical(string(c.Arguments)))
		}
		for _, c := range got.items[event.ToolCall] {
			if got.outcome() == "completed" {
				calls = append(calls, c.Name+canonical(c.Text))
			}
		}
		have := []any{got.outcome(), got.end.FinishReason, got.joined(event.Text) + got.joined(event.Refusal), got.joined(event.Reasoning), calls}
		if want := []any{rec.Outcome, rec.FinishReason, rec.Text, rec.Reasoning, wantCalls}; !reflect.DeepEqual(have, want) {
			t.Errorf("got  %q\nwant %q\n%v %s", have, want, got.err, got.end.Detail)
		}
	})
}

// pieces returns a body in reads of random sizes.
type pieces struct {
	io.Reader
	random *rand.Rand
}

func (p pieces) Read(into []byte) (int, error) {
	return p.Reader.Read(into[:min(len(into), 1+p.random.IntN(1<<p.random.IntN(10)))])
}

func TestRecordingsReadTheSameHoweverSavedOrSplit(t *testing.T) {
	eachRecording(t, func(t *testing.T, rec recording) {
		want := read(t, rec.dialect, bytes.NewReader(rec.body))
		lf := strings.ReplaceAll(string(rec.body), "\r\n", "\n")
		for name, body := range map[string]string{
			"as sent":         string(rec.body),
			"LF":              lf,
			"CRLF":            strings.ReplaceAll(lf, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(lf, "\n", "\r"),
			"byte-order mark": "\uFEFF" + lf,
			"blank lines":     "\n \n" + strings.ReplaceAll(lf, "\n", "\n\n") + "\n\t",
			"one last LF":     strings.TrimSpace(lf) + "\n",
			"no last LF":      strings.TrimSpace(lf),
		} {
			for how, r := range map[string]io.Reader{
				"whole":    iotest.DataErrReader(strings.NewReader(body)),
				"bytewise": iotest.OneByteReader(strings.NewReader(body)),
				"pieces":   pieces{strings.NewReader(body), rand.New(rand.NewPCG(1, uint64(len(body))))},
			} {
				found, r, err := dialect.Detect(r, domain.DefaultLimits())
				if found != rec.dialect {
					t.Fatalf("%s, %s: detected %q, %v", name, how, found, err)
				}
				if got := read(t, found, r); !reflect.DeepEqual(got, want) {
					t.Errorf("%s, %s:\ngot  %v\nwant %v", name, how, got, want)
				}
			}
		}
	})
}

// lines returns the places of a body's lines, without the space that ends them.
func lines(body []byte) (spans []dialect.Span) {
	at := 0
	for line := range bytes.Lines(body) {
		if n := len(bytes.TrimRight(line, " \r\n")); n > 0 {
			spans = append(spans, dialect.Span{From: at, To: at + n})
		}
		at += len(line)
	}
	return spans
}

// signalEnd finds, without the reader's help, where the event ends that first
// signals a successful finish. If there is none it lies past the body.
func signalEnd(rec recording) int {
	for _, at := range lines(rec.body) {
		var e struct {
			Type    string `json:"type"`
			Choices []struct {
				Index  int    `json:"index"`
				Finish string `json:"finish_reason"`
			} `json:"choices"`
		}
		if json.Unmarshal(bytes.TrimPrefix(rec.body[at.From:at.To], []byte("data:")), &e) != nil {
			continue
		}
		signal := e.Type == "message_stop" || e.Type == "response.completed"
		for _, c := range e.Choices {
			signal = signal || c.Index == 0 && slices.Contains([]string{"stop", "tool_calls"}, c.Finish)
		}
		if signal {
			return at.To
		}
	}
	return len(rec.body) + 1
}

func TestNoRecordingCompletesWhenCutAtAnyByte(t *testing.T) {
	eachRecording(t, func(t *testing.T, rec recording) {
		signal, spans := signalEnd(rec), lines(rec.body)
		for cut, ends := range dialect.Cuts(rec.dialect, rec.body) {
			inside := slices.ContainsFunc(spans, func(s dialect.Span) bool { return s.From < cut && cut < s.To && rec.body[s.From] != ':' })
			early := cut < signal
			// Between events, an early STOP of Gemini's looks whole.
			if ends.Clean.Status == event.Completed && (inside || early && rec.dialect != dialect.Gemini) {
				t.Fatalf("completed when closed after %d bytes", cut)
			}
			if ends.Broken.Status == event.Completed && (inside || early) {
				t.Fatalf("completed when broken after %d bytes", cut)
			}
			// The shortcut that Cuts takes must not change the verdict.
			if cut%499 == 0 {
				if got := read(t, rec.dialect, bytes.NewReader(rec.body[:cut])); !reflect.DeepEqual(got.end, ends.Clean) {
					t.Fatalf("after %d bytes Read gives %v, and Cuts %v", cut, got.end, ends.Clean)
				}
			}
		}
	})
}

func TestSpansHoldTheTextOfTheirDeltas(t *testing.T) {
	eachRecording(t, func(t *testing.T, rec recording) {
		r := dialect.NewReader(rec.dialect, bytes.NewReader(rec.body), domain.DefaultLimits())
		for frame, err := r.Next(); err == nil; frame, err = r.Next() {
			for _, d := range frame.Deltas {
				if d.Text == "" || d.Kind == event.ToolCall && d.Span == (dialect.Span{}) {
					continue
				}
				text := string(frame.Data[d.Span.From:d.Span.To])
				if text[0] == '"' {
					text = event.Unquote([]byte(text))
				}
				if text != d.Text || frame.Role&(dialect.Content|dialect.ToolCall) == 0 {
					t.Fatalf("the span of %q holds %q, in a frame of role %b", d.Text, text, frame.Role)
				}
			}
		}
	})
}
