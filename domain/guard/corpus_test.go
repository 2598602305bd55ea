package guard_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/scenarios/corpus"
)

func TestPrecisionAndRecall(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(corpus.Dir(t, "pii"), "pii.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	g := mustCompile(t, guard.Rule{Type: guard.TypePII, Entities: []string{"credit_card", "phone", "email", "iban", "ssn", "ip"}})
	var reported, right, labelled, overlapped, covered float64
	for line := range bytes.Lines(data) {
		var row struct {
			Text  string        `json:"text"`
			Spans []guard.Match `json:"spans"`
		}
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		v, err := g.Check(row.Text, guard.Options{})
		if err != nil {
			t.Fatal(err)
		}
		overlaps := func(a guard.Match) func(guard.Match) bool {
			return func(b guard.Match) bool { return a.Entity == b.Entity && a.Start < b.End && b.Start < a.End }
		}
		for _, m := range v.Matches {
			if reported++; slices.ContainsFunc(row.Spans, overlaps(m)) {
				right++
			} else {
				t.Logf("false %s %q", m.Entity, m.Text)
			}
		}
		for _, s := range row.Spans {
			labelled++
			i := slices.IndexFunc(v.Matches, overlaps(s))
			if i < 0 {
				t.Logf("missed %s %q", s.Entity, row.Text[s.Start:s.End])
			} else if overlapped++; v.Matches[i].Start <= s.Start && v.Matches[i].End >= s.End {
				covered++
			}
		}
	}
	precision, recall := right/reported, overlapped/labelled
	t.Logf("precision %.3f, recall %.3f, fully covered %.3f", precision, recall, covered/labelled)
	if !(precision >= 0.97 && recall >= 0.88) {
		t.Error("want a precision of at least 0.97 and a recall of at least 0.88")
	}
}

func TestRecordedAnswersAreUntouched(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(corpus.Dir(t, "streams"), "*", "*.json"))
	g, err := guard.Compile(nil, true)
	if err != nil {
		t.Fatal(err)
	}
	var texts, calls int
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		untouched := func(text string, o guard.Options) {
			if got := expect(t, g, o, text, text); got.Err != nil || len(got.Matches) > 0 {
				t.Errorf("%s: %v, %+v", file, got.Err, got.Matches)
			}
		}
		for _, text := range gjson.GetManyBytes(data, "text", "reasoning", "refusal") {
			untouched(text.String(), guard.Options{Stage: guard.Output})
			texts += len(text.String())
		}
		for _, call := range gjson.GetBytes(data, "tool_calls").Array() {
			arguments := call.Get("arguments").String()
			untouched(arguments, guard.Options{Stage: guard.Output, JSON: true, Tool: call.Get("name").String()})
			calls += len(arguments)
		}
	}
	if t.Logf("%d files, %d bytes of text, %d of arguments", len(files), texts, calls); texts == 0 || calls == 0 {
		t.Error("the corpus was not read")
	}
}
