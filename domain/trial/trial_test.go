package trial_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/domain/trial"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compile(source string) *policy.Policy {
	var spec policy.Spec
	must(0, json.Unmarshal([]byte(source), &spec))
	return must(policy.Compile("p", spec))
}

func untimed() error { return nil }

func TestStepsAddUpToTheWholeResult(t *testing.T) {
	p := compile(`{"guardrails":[{"preset":"pii_shield","entity_actions":{"ssn":"block"}}]}`)
	for _, row := range trial.Bundled() {
		whole := must(trial.Test(p, trial.Sample{Text: row.Text}, domain.DefaultLimits()))
		for _, chunk := range []int{1, 5} {
			got := must(trial.Test(p, trial.Sample{Text: row.Text, Chunk: chunk}, domain.DefaultLimits()))
			var in, out string
			for _, step := range got.Steps {
				if in, out = in+step.Delta, out+step.Released; step.Held > len(in) {
					t.Fatalf("line %d holds more than has come: %+v", row.Line, step)
				}
			}
			if got.Steps = nil; out != whole.Text || !whole.Blocked && in != row.Text || !reflect.DeepEqual(got, whole) {
				t.Errorf("line %d in deltas of %d: %q gave %q and %+v, want %+v", row.Line, chunk, in, out, got, whole)
			}
		}
	}
}

func TestAPolicyWithASchemaReadsItsOutputAsJSON(t *testing.T) {
	p := compile(`{"schema":{"type":"object"},"guardrails":[{"preset":"pii_shield"}]}`)
	if got := must(trial.Test(p, trial.Sample{Text: `{"to":"a\u0040example.org"}`}, domain.DefaultLimits())); got.Text != `{"to":"[EMAIL]"}` {
		t.Errorf("%+v", got)
	}
}

func TestSamplesThatAreRefused(t *testing.T) {
	limits := domain.DefaultLimits()
	for want, sample := range map[string]trial.Sample{
		"limits.output": {Text: strings.Repeat("x", limits.Output+1)},
		"UTF-8":         {Text: "caf\xe9"},
		"negative":      {Chunk: -1},
		"at least 3":    {Text: strings.Repeat("x", 2*trial.MaxSteps+1), Chunk: 2},
		"stage must":    {Stage: guard.Both},
		"tool does not": {Stage: guard.Input, Tool: "mail"},
	} {
		if _, err := trial.Test(compile("{}"), sample, limits); err == nil || !strings.Contains(domain.Public(err).Message, want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

const small = `{"text":"é a@example.org b@example.org","spans":[{"entity":"email","start":3,"end":16}]}
{"text":"to c@example.org, d at home","spans":[{"entity":"email","start":0,"end":16},{"entity":"email","start":18,"end":27}]}
{"text":"e@example.org from 203.0.113.9","spans":[{"entity":"email","start":0,"end":13}]}
{"id":4,"text":"Acme and Ann","spans":[{"entity":"rivals","start":0,"end":4},{"entity":"person","start":9,"end":12}]}
`

func TestScores(t *testing.T) {
	// A block hides nothing after it, and what two rules find counts once.
	p := compile(`{"guardrails":[{"preset":"pii_shield","action":"block"},{"type":"pii","entities":["email"]},
		{"name":"rivals","type":"keyword","keywords":["acme"]},{"type":"max_chars","max_chars":2}]}`)
	ticks := 0
	r := must(trial.Evaluate(p, "", must(trial.ParseCorpus([]byte(small))), func() error { ticks++; return nil }))
	want := `[{"entity":"email","labelled":4,"found":3,"covered":2,"hits":4,"false":1,"precision":0.75,"recall":0.75,"f1":0.75},` +
		`{"entity":"person","labelled":1,"found":0,"covered":0,"hits":0,"false":0,"precision":null,"recall":0,"f1":0},` +
		`{"entity":"rivals","labelled":1,"found":1,"covered":1,"hits":1,"false":0,"precision":1,"recall":1,"f1":1}]`
	if got := must(json.Marshal(r.Entities)); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	got := fmt.Sprintf("%.3f %.3f %.3f %v %v %v %d", *r.Overall.Precision, *r.Overall.Recall, *r.Overall.F1, r.Misses, r.FalseHits, r.Unscored, ticks)
	if want := "0.800 0.667 0.727 [{2 {email 18 27} d at home} {4 {person 9 12} Ann}] [{1 {email 17 30} b@example.org}] map[ip:1] 4"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestALabelMeetsItsEntityInAnyCase(t *testing.T) {
	p := compile(`{"guardrails":[{"type":"pii","entities":["email"]},{"name":"Rivals","type":"keyword","keywords":["acme"]}]}`)
	const corpus = `{"text":"acme a@example.org","spans":[{"entity":"rivals","start":0,"end":4},{"entity":" EMAIL","start":5,"end":18}]}`
	if r := must(trial.Evaluate(p, "", must(trial.ParseCorpus([]byte(corpus))), untimed)); r.Overall.Found != 2 {
		t.Errorf("missed %v", r.Misses)
	}
}

func TestATextWithTooManyHitsIsNotScoredInPart(t *testing.T) {
	rows := []trial.Row{{Line: 7, Text: strings.Repeat("a@example.org ", guard.MaxMatches+1)}}
	if _, err := trial.Evaluate(must(trial.AllEntities()), "", rows, untimed); err == nil || !strings.Contains(err.Error(), "line 7") {
		t.Error(err)
	}
}

func TestACorpusAsPeopleSaveIt(t *testing.T) {
	want := must(trial.ParseCorpus([]byte(small)))
	for _, saved := range []string{"\ufeff" + small, strings.ReplaceAll(small, "\n", "\r\n"), small + " \n\n", strings.TrimSpace(small)} {
		if got, err := trial.ParseCorpus([]byte(saved)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", saved, got, err)
		}
	}
}

func TestABadLineIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		`text,spans`:               "one JSON object",
		`{"text":"a"`:              "",
		`{"text":1,"spans":[]}`:    "text",
		`{"text":"a","labels":[]}`: `"spans"`,
		`{"text":"a","spans":[{"entity":"x","end":1}]}`:           "span 1 needs",
		`{"text":"a","spans":[{"entity":"x","start":0,"end":2}]}`: "end <= 1",
		`{"text":"a","spans":[{"entity":"x","start":1,"end":1}]}`: "start < end",
		`{"text":"é","spans":[{"entity":"x","start":0,"end":1}]}`: "UTF-8 bytes",
	} {
		_, err := trial.ParseCorpus([]byte(small + "\n" + line))
		if err == nil || !strings.HasPrefix(err.Error(), "line 6 ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
	if _, err := trial.ParseCorpus([]byte("\n")); err == nil {
		t.Error("an empty corpus was read")
	}
}

func TestTheBundledCorpus(t *testing.T) {
	rows := trial.Bundled()
	for _, row := range rows {
		if strings.ContainsAny(row.Text, "⟦⟧¦⏎") || slices.ContainsFunc(row.Spans, func(s trial.Span) bool { return s.Start == s.End }) {
			t.Errorf("line %d is badly marked up", row.Line)
		}
	}
	r := must(trial.Evaluate(must(trial.AllEntities()), "", rows, untimed))
	var labelled []string
	for _, s := range r.Entities {
		labelled = append(labelled, s.Entity)
	}
	if !slices.Equal(labelled, slices.Sorted(slices.Values(guard.Entities()))) {
		t.Errorf("it labels %v", labelled)
	}
	t.Logf("precision %.3f, recall %.3f\nmisses %v\nfalse hits %v", *r.Overall.Precision, *r.Overall.Recall, r.Misses, r.FalseHits)
	if *r.Overall.Precision < 0.95 || *r.Overall.Recall < 0.95 {
		t.Error("want a precision and a recall of at least 0.95")
	}
}
