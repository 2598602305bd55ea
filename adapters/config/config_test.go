package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/draftgate/draftgate/domain"
)

func mustParse(t *testing.T, text string) Config {
	t.Helper()
	c, err := Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return c
}

// summary is equal for configurations that mean the same.
func summary(c Config) string {
	s := fmt.Sprintf("%+v %+v", c.Limits, c.Retention)
	for _, p := range c.Policies.All() {
		s += " " + p.Name + "@" + p.Version
	}
	return s
}

func TestDefaults(t *testing.T) {
	want, err := Load("")
	if err != nil || want.Limits != domain.DefaultLimits() || want.Retention.Drafts != 168*time.Hour || len(want.Policies.All()) != 1 {
		t.Fatalf("%+v, %v", want, err)
	}
	for _, text := range []string{"", "\n \n", "# nothing\n", "\ufeff", "---\n", "{}", "limits:\npolicies:\n  default:\n"} {
		if got := summary(mustParse(t, text)); got != summary(want) {
			t.Errorf("%q: %s", text, got)
		}
	}
	if _, err := Load(filepath.Join(t.TempDir(), "none.yaml")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
}

func TestEveryLimit(t *testing.T) {
	c := mustParse(t, `
limits: {gap_timeout: 500ms, idle_timeout: 1.5h, lifetime: 1d12h, event: 512KB, provider_event: 1.5 MiB, request: 1KB, bodies: 2MiB, output: 2000,
  items: 3, reorder_events: 4, reorder_bytes: 5KiB, hold_back: 6B, json_depth: 7, open_generations: 8_000, inbox: 9GiB, drafts: 1GB}
retention: {drafts: 0, results: 0}`)
	want := domain.Limits{
		Bodies:     2 << 20,
		GapTimeout: 500 * time.Millisecond, IdleTimeout: 90 * time.Minute, Lifetime: 36 * time.Hour,
		Event: 512_000, ProviderEvent: 3 << 19, Request: 1000, Output: 2000, Items: 3, ReorderEvents: 4, ReorderBytes: 5 << 10,
		HoldBack: 6, JSONDepth: 7, OpenGenerations: 8000, Inbox: 9 << 30, Drafts: 1e9,
	}
	if c.Limits != want || c.Retention.Drafts != 0 {
		t.Errorf("got %+v", c)
	}
}

func TestSpellingsOfOneFile(t *testing.T) {
	const clean = `limits:
  lifetime: 2s
policies:
  pay:
    tools:
      a:
        schema: {maximum: 9007199254740993, title: "é/😀"}
        checks:
          - expr: |
              args > 0 &&
              args < 9
      b:
        schema: {maximum: 9007199254740993, title: "é/😀"}
`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	const schema = `{"title":"\u00e9\/\ud83d\ude00","maximum":9007199254740993}`
	const asJSON = `{"policies":{"pay":{"tools":{"b":{"schema":` + schema + `},"a":{"schema":` + schema +
		`,"checks":[{"expr":"args > 0 &&\nargs < 9\n"}]}}}},"limits":{"lifetime":"2s"}}`
	want := summary(mustParse(t, clean))
	for name, text := range map[string]string{
		"CRLF and a mark": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          utf16,
		"markers":         "%YAML 1.2\n---\n# ours\n" + clean + "\n...\n",
		"JSON":            asJSON,
		"JSON with tabs":  strings.NewReplacer("{", "{\n\t", `":`, "\":\t").Replace(asJSON),
		"anchors": `
policies:
  pay:
    tools:
      b: &base # shared
        schema: {<<: {maximum: 1, title: é/😀}, maximum: 9007199254740993}
      a:
        <<: *base
        checks: [{expr: "args > 0 &&\nargs < 9\n"}]
limits: {lifetime: 2s}`,
	} {
		if got := summary(mustParse(t, text)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestScalarsInSchemas(t *testing.T) {
	p, err := ParsePolicy("p", []byte(`schema: {enum: [123456789012345678901234567890, 0.10000000000000000001, 1e3, -.5, +2., 0x1F,
  1_000, "1", '2', !!str 3, no, 2024-01-02, 1.2.3, ~, True], properties: {1.0: {}, null: {}}}`))
	const want = `{"enum":[123456789012345678901234567890,0.10000000000000000001,1e3,-0.5,2,31,` +
		`1000,"1","2","3","no","2024-01-02","1.2.3",null,true],"properties":{"1.0":{},"null":{}}}`
	if err != nil {
		t.Fatal(err)
	}
	if string(p.Spec.Schema) != want {
		t.Errorf("got %s", p.Spec.Schema)
	}
}

func TestErrorsNameFileLineAndField(t *testing.T) {
	const tool = "policies:\n  pay:\n    tools:\n      t:\n"
	bomb := "a0: &a0 [xxxxxxxx]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"# c\r\n\r\nlimits:\r\n  gap_timout: 1s": "line 4: limits.gap_timout: unknown field; did you mean gap_timeout?",
		"retention: {zzz: 1}":                    "line 1: retention.zzz: unknown field; the fields here are drafts, results",
		`"\e[2J": 1`:                             "line 1:  [2J: unknown field",
		"limits:\n  items: 1\n  items: 2":        "line 3: limits.items: is a duplicate of the key on line 2",
		"{\n\"limits\": {},\n\"limits\": {}\n}":  "line 3: limits: is a duplicate",
		"limits:\n\titems: 1":                    "line 2: is indented with a tab",
		"limits:\n  items: 1\n\toutput: 1":       "line 3: is indented with a tab",
		"limits: {items: 1":                      "line 1: not valid YAML",
		"limits: {}\n---\nlimits: {}":            "line 3: a second YAML document",
		"\n# caf\xe9":                            "line 2: is not UTF-8",
		"- a":                                    "line 1: must be a mapping, but is a list",
		"limits: *none":                          "line 1: limits: no anchor &none",
		"limits: &a {items: *a}":                 "line 1: limits.items: no anchor &a",
		"limits: {items: 010}":                   "line 1: limits.items: 010 could be octal",
		"limits: {items: many}":                  "line 1: limits.items: must be a number, but is text",
		"limits: {lifetime: 30}":                 "line 1: limits.lifetime: must be a duration with its unit",
		"limits: {output: 9MiB}":                 "line 1: limits.output: must be from 1 B to 8.0 MiB",
		"limits: {event: 33MiB}":                 "line 1: limits.event: must be from",
		"limits: {idle_timeout: 2h}":             "line 1: limits.idle_timeout: is longer than the default limits.lifetime",
		"limits: {inbox: 2MiB}":                  "line 1: limits.inbox: must hold one event",
		"retention:\n  results: 30ms":            "line 2: retention.results: must be at least 1s",
		"policies:\n  a.b: {}":                   "line 2: policies.a.b: a policy's name must be",
		"policies:\n  a:\n    mask_secrets: no":  "line 3: policies.a.mask_secrets: must be true or false, but is text",
		bomb:                                     "line 20: a19: aliases expand",
		strings.Repeat("[", 100_000):             "line 1: is nested more than",

		tool + "        schema:\n          properties:\n            a: {type: int}":                       "line 7: policies.pay.tools.t.schema.properties.a.type: not valid JSON Schema",
		tool + "        checks:\n          - expr: 'true'\n          - message: m\n            expr: a >": "line 8: policies.pay.tools.t.checks[1].expr: Syntax error",
		tool + "        checks:\n          - expr: true":                                                  "line 6: policies.pay.tools.t.checks[0].expr: must be text; put true in quotes",
		tool + "        checks:\n          - expr: !has(args.x)":                                          "line 6: ",
		"policies:\n  a:\n    guardrails:\n      - {name: r, type: regex, pattern: '(', action: block}\n": "line 4: policies.a.guardrails[0]",
	} {
		_, err := Parse("f.yaml", []byte(text))
		if _, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(err.Error(), "f.yaml: "+want) {
			t.Errorf("%.80q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestMisspelledSchemaKeywords(t *testing.T) {
	for text, want := range map[string]string{
		"tools: {t: {schema: {properties: {a: {maximun: 9}}}}}": "tools.t.schema.properties.a.maximun: JSON Schema would ignore this; did you mean maximum?",
		"schema: {anyOf: [{items: {max_length: 9}}]}":           "schema.anyOf[0].items.max_length: JSON Schema would ignore this; did you mean maxLength?",
	} {
		if _, err := ParsePolicy("p", []byte(text)); err == nil || err.Error() != "p: line 1: "+want {
			t.Errorf("%s: %v", text, err)
		}
	}
	const fine = `schema: {$schema: "https://json-schema.org/draft/2020-12/schema", $id: s, $anchor: a, $comment: c, title: t,
  description: d, default: {maximun: 1}, examples: [], deprecated: true, readOnly: true, writeOnly: true, contentEncoding: base64,
  contentSchema: {}, contentMediaType: a/b, nullable: true, example: 1, note: n, x-type: t, properties: {maximun: {}}}`
	if _, err := ParsePolicy("p", []byte(fine)); err != nil {
		t.Error(err)
	}
}

func TestParsePolicy(t *testing.T) {
	alone, err := ParsePolicy("pay", []byte("undeclared_tools: accept"))
	if err != nil {
		t.Fatal(err)
	}
	if inFile, _ := mustParse(t, "policies: {pay: {undeclared_tools: accept}}").Policies.Get("pay"); inFile.Version != alone.Version {
		t.Errorf("versions %s and %s", inFile.Version, alone.Version)
	}
	_, err = ParsePolicy("pay", []byte("{\n\"undeclared_tools\": \"allow\"}"))
	if want := "pay: line 2: undeclared_tools: must be reject or accept"; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestExamplesInTheDocs(t *testing.T) {
	editor := editorSchema(t)
	for _, page := range []string{"configuration.md", "validation.md"} {
		text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
		if err != nil {
			t.Fatal(err)
		}
		examples := regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllStringSubmatch(string(text), -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", page)
		}
		for _, example := range examples {
			mustParse(t, example[1])
			if err := editor.Validate(asValue(t, example[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("limits: &a {items: 1}\npolicies:\n  p:\n    <<: {}\n    schema: !!str x\n    checks:\n      - ? expr\n        : >\n          true\n")
	f.Add("policies: {p: {schema: {$ref: '#/$defs/a', $defs: {a: {pattern: '^(?=a)', enum: [1.5, *a]}}}}}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("f.yaml", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "f.yaml: ") {
			t.Errorf("%v does not name the file", err)
		}
	})
}
