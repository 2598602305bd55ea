package policy

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// judgeRequested holds arguments to a request's tool schema.
func judgeRequested(t *testing.T, schema string, fitting []string, breaking ...string) {
	t.Helper()
	c := contract(t, `{}`, `{"tools":{"t":`+schema+`}}`)
	for _, args := range fitting {
		if got := verdict(call(c, args)); got != "ok" {
			t.Errorf("%s on %.100s: %s", schema, args, got)
		}
	}
	for _, args := range breaking {
		if got := verdict(call(c, args)); !strings.HasPrefix(got, "schema_violation") {
			t.Errorf("%s on %.100s: %s, want a violation", schema, args, got)
		}
	}
}

func TestPatternsAsToolsWriteThem(t *testing.T) {
	for _, c := range []struct{ pattern, fits, breaks string }{
		{`^(?=.{1,253}\.?$)[a-z]+(?:\.[a-z]+)*\.?$`, "a.example", strings.Repeat("a", 300)},
		{`^P(?:(\d+W)|(?!.*W)(?=\d|T\d)(\d+D)?(T(?=\d)(\d+H)?)?)$`, "P1DT2H", "P1DT"},
		{`^(?=a)b|c`, "c", "b"},
		{`(?<![0-9])7$`, "a7", "17"},
		{`^(["'])x\1$`, `"x"`, `"x'`},
		{`^(?<q>a|b)\k<q>$`, "aa", "ab"},
		{`^(?P<q>a|b)(?!c).\Z`, "ab", "ac"},
		{`^.{2,5000}$`, strings.Repeat("é", 5000), strings.Repeat("é", 5001)},
		{`^(\p{Extended_Pictographic}|\p{Emoji_Component})+$`, "😀", "a"},
		{`^\p{Script=Greek}\u{1F600}$`, "α😀", "a😀"},
		{`^\d(?!\_)\-?$`, "1-", "١"},
		{`^a(?!b)$`, "a", "a\n"},
	} {
		judgeRequested(t, `{"pattern":`+strconv.Quote(c.pattern)+`}`, []string{strconv.Quote(c.fits)}, strconv.Quote(c.breaks))
	}
	judgeRequested(t, `{"patternProperties":{"x(?!-)":{"type":"integer"}}}`, []string{`{"x-":"a","xy":1}`}, `{"xy":"a"}`)
}

// Under "not", a match that was given up must not pass for no match.
func TestBacktrackingIsBounded(t *testing.T) {
	t.Parallel()
	judge(t, `{"items":{"not":{"pattern":"^(a|aa)+(?<!b)\\1$"}}}`, map[string]string{
		`["b"]`: "ok", "[" + repeat(1000, `"`+strings.Repeat("a", 80)+`!"`) + "]": "limit_exceeded",
	})
}

func TestASchemaThatWasNeverCompiledPassesNothing(t *testing.T) {
	c := builtIn().Bind("g1", event.Open{Schema: jsontext.Value(`{"type":"text"}`)}, domain.DefaultLimits())
	if _, fault := c.Validate(`"a"`, nil); !c.Structured() || fault == nil || fault.Reason != domain.MalformedEvent {
		t.Errorf("got %+v", fault)
	}
}

func TestRequestSchemasMayMixDrafts(t *testing.T) {
	meta := filepath.Join(t.TempDir(), "meta.json")
	if err := os.WriteFile(meta, []byte(`false`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, named := range []string{
		"", "http://json-schema.org/draft-03/schema#", "http://json-schema.org/draft-04/schema#", "https://json-schema.org/draft-07/schema",
		"https://json-schema.org/draft/2019-09/schema#", "https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/schema#",
		"https://spec.openapis.org/oas/3.1/dialect/base", "file://" + filepath.ToSlash(meta),
	} {
		judge := func(keywords string, fitting []string, breaking ...string) {
			t.Helper()
			if named != "" {
				keywords += `,"$schema":"` + named + `"`
			}
			judgeRequested(t, "{"+keywords+"}", fitting, breaking...)
		}
		judge(`"minimum":0,"exclusiveMinimum":true,"maximum":9,"exclusiveMaximum":false`, []string{`1`, `9`}, `0`, `10`)
		judge(`"type":"string","enum":["a"],"nullable":true`, []string{`"a"`, `null`}, `"b"`, `1`)
		judge(`"exclusiveMinimum":0`, []string{`1`}, `0`)
		judge(`"items":[{"type":"string"},{"$ref":"#/items/0"}],"additionalItems":false`, []string{`["a","b"]`}, `["a",1]`, `["a","b","c"]`)
		judge(`"properties":{"a":{"required":true},"b":{"required":false},"title":{"type":"any"}}`, []string{`{"a":1,"title":2}`}, `{"b":1}`)
		judge(`"required":["a","a"],"description":null,"examples":{},"maxProperties":null`, []string{`{"a":1}`}, `{}`)
		judge(`"required":[],"type":["OBJECT","object"],"properties":{"a":{"const":null}}`, []string{`{"a":null}`}, `1`, `{"a":1}`)
		judge(`"properties":{"a":{"$id":"#/properties/a","$ref":"#/definitions/n"}},"definitions":{"n":{"type":"integer"}},"dependencies":{"a":["b"]}`,
			[]string{`{"a":1,"b":1}`}, `{"a":"x","b":1}`, `{"a":1}`)
	}
	judgeRequested(t, `{"items":{"$ref":"#n"},"definitions":{"n":{"$id":"#n","type":"integer"}}}`, []string{`[1]`}, `["a"]`)
}
