package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/corpus"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// recording is a provider's response body, and what is expected of it.
type recording struct {
	id, dialect, body string
	expected          gjson.Result
}

func eachRecording(t *testing.T, test func(*testing.T, *rig.Server, recording)) *rig.Server {
	paths, _ := filepath.Glob(filepath.Join(corpus.Dir(t, "streams"), "*", "*.sse"))
	if len(paths) == 0 {
		t.Fatal("the corpus is empty")
	}
	s := rig.Node(t, anyTool)
	t.Run("each", func(t *testing.T) {
		for i, path := range paths {
			dialect := filepath.Base(filepath.Dir(path))
			t.Run(dialect+"/"+filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				body, expected := must(os.ReadFile(path))(t), must(os.ReadFile(strings.TrimSuffix(path, "sse")+"json"))(t)
				test(t, s, recording{fmt.Sprint("g", i), dialect, string(body), gjson.ParseBytes(expected)})
			})
		}
	})
	return s
}

// open begins a generation, and returns the path to which its body goes.
func (rec recording) open(t *testing.T, s *rig.Server, id string) string {
	s.Must(t, "POST", "/v1/generations", `{"id":"`+id+`"}`)
	return "/v1/generations/" + id + "/stream?dialect=" + rec.dialect
}

func TestRecordingsGiveTheirResult(t *testing.T) {
	t.Parallel()
	eachRecording(t, func(t *testing.T, s *rig.Server, rec recording) {
		rec.check(t, s.Must(t, "POST", rec.open(t, s, rec.id), rec.body))

		r, id := random(t), rec.id+"-pieces"
		upload := must(s.Upload(rec.open(t, s, id)))(t)
		viewer := must(s.Watch(id))(t)
		for _, piece := range chop(r, []byte(rec.body), 2+len(rec.body)/(10+r.IntN(200))) {
			if upload.Write(string(piece)) != nil {
				break // the server has had enough to judge, and says so below
			}
		}
		if _, err := upload.Finish(); err != nil {
			t.Log("no reply to the upload:", err)
		}
		view, seen := must(s.Await(id))(t), must(viewer.End())(t)
		rec.check(t, view)
		if seen.State != view.Get("state").Str || seen.Text != view.Get("draft.text").Str || seen.Reasoning != view.Get("draft.reasoning").Str {
			t.Errorf("the viewer has %+v of %v", seen, view)
		}
	})
}

func (rec recording) check(t *testing.T, view rig.Reply) {
	t.Helper()
	outcome := view.Get("state").Str
	if outcome == "committed" {
		outcome = "completed"
	} else if view.Get("reason").Str == "refused" {
		outcome = "refused"
	}
	got := [][2]string{
		{"outcome", outcome}, {"finish_reason", view.Get("finish_reason").Str},
		{"text", view.Get("draft.text").Str}, {"reasoning", view.Get("draft.reasoning").Str},
	}
	if outcome == "completed" {
		got = append(got, [2]string{"text", view.Get("result.text").Str}, [2]string{"reasoning", view.Get("result.reasoning").Str})
	}
	for _, field := range got {
		if want := rec.expected.Get(field[0]).Str; field[1] != want {
			t.Errorf("%s: %s is %q, want %q (%s)", view.Get("id"), field[0], field[1], want, view.Get("detail"))
		}
	}
	if got, want := calls(t, view.Get("result.tool_calls")), calls(t, rec.expected.Get("tool_calls")); !slices.Equal(got, want) {
		t.Errorf("%s: the calls are %q, want %q", view.Get("id"), got, want)
	}
}

func calls(t *testing.T, list gjson.Result) (calls []string) {
	for _, call := range list.Array() {
		arguments := jsontext.Value(call.Get("arguments").Raw)
		rig.Check(t, arguments.Canonicalize())
		calls = append(calls, call.Get("name").Str+string(arguments))
	}
	return calls
}

// terminals match a terminal signal up to a byte that lies inside its event.
var terminals = map[string]*regexp.Regexp{
	"openai-chat":      regexp.MustCompile(`"finish_reason":\s*"\w+"`),
	"openai-responses": regexp.MustCompile(`"type":\s*"response\.completed"`),
	"anthropic":        regexp.MustCompile(`"type":\s*"message_stop"`),
	"gemini":           regexp.MustCompile(`"finishReason":\s*"\w+"`),
}

func TestRecordingsCutShortNeverCommit(t *testing.T) {
	t.Parallel()
	s := eachRecording(t, func(t *testing.T, s *rig.Server, rec recording) {
		if rec.expected.Get("outcome").Str != "completed" {
			return
		}
		r, signal := random(t), terminals[rec.dialect].FindStringIndex(rec.body)
		if signal == nil {
			t.Fatal("it has no terminal signal")
		}
		// The most tempting cut leaves whole events, and lacks only the terminal one.
		tempting := strings.LastIndex(rec.body[:signal[0]], "\n") + 1
		broken := r.IntN(signal[1])
		if rec.dialect == "gemini" {
			broken = signal[1] + r.IntN(len(rec.body)-signal[1]+1) // only a clean end confirms STOP
		}
		for i, cut := range []int{broken, tempting, r.IntN(signal[1])} {
			id, want := fmt.Sprint(rec.id, "-", i), "no_terminal"
			upload := must(s.Upload(rec.open(t, s, id)))(t)
			rig.Check(t, upload.Write(rec.body[:cut]))
			if i == 0 {
				want = "interrupted"
				upload.Break()
			} else {
				must(upload.Finish())(t)
			}
			view := must(s.Await(id))(t)
			if view.Get("state").Str != "incomplete" || view.Get("reason").Str != want || !strings.HasPrefix(rec.expected.Get("text").Str, view.Get("draft.text").Str) {
				t.Errorf("cut at byte %d, want %s and a beginning of the text, got %v", cut, want, view)
			}
		}
	})
	checkNothingCommitted(t, s)
}
