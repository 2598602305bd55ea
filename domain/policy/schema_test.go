package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// judge holds arguments to a policy's tool schema. Each case wants "ok",
// "limit_exceeded" or the violations.
func judge(t *testing.T, schema string, cases map[string]string) {
	t.Helper()
	c := contract(t, `{"tools":{"t":{"schema":`+schema+`}}}`, `{}`)
	for args, want := range cases {
		if got := strings.TrimPrefix(verdict(call(c, args)), "schema_violation "); got != want {
			t.Errorf("%.200s on %.200s: got %q, want %q", schema, args, got, want)
		}
	}
}

// repeat joins n copies of format, each given its index and the next.
func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("THIS", fmt.Sprint(i), "NEXT", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, ",")
}

func TestToolSchemasAreClosed(t *testing.T) {
	judge(t, `{"required":["a"],"properties":{"a":{},"o":{"properties":{"b":{}}},"free":{"type":"object"}}}`, map[string]string{
		`{"a":{"x":1},"o":{"b":1},"free":{"x":1}}`: "ok",
		`{"x/~":1,"o":{"y":1}}`:                    "/a /o/y /x~1~0",
	})
	judge(t, `{"properties":{}}`, map[string]string{`{}`: "ok", `{"x":1}`: "/x"})
	judge(t, `{"additionalProperties":true,"properties":{"o":{"properties":{"b":{}}}}}`, map[string]string{
		`{"x":1}`: "ok", `{"o":{"x":1}}`: "/o/x",
	})
	for _, keyword := range []string{"additionalProperties", "unevaluatedProperties"} {
		judge(t, `{"properties":{},"`+keyword+`":{"properties":{"b":{}}}}`, map[string]string{`{"k":{"b":1}}`: "ok", `{"k":{"x":1}}`: "/k/x"})
	}
	judge(t, `{"patternProperties":{"^x-":{}}}`, map[string]string{`{"x-a":1}`: "ok", `{"y":1}`: "/y"})
	judge(t, `{"$ref":"#/$defs/n","$defs":{"n":{"properties":{"kids":{"items":{"$ref":"#/$defs/n"}}}}}}`, map[string]string{
		`{"kids":[{"kids":[]}]}`: "ok", `{"kids":[{},{"kids":[{"x":1}]}]}`: "/kids/1/kids/0/x",
	})
	judge(t, `{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"properties":{"a":{}}}],"additionalItems":{"properties":{"b":{}}}}`,
		map[string]string{`[{"a":1},{"b":1}]`: "ok", `[{"b":1},{"a":1}]`: "/0/b /1/a"})
	judge(t, `{"allOf":[{"properties":{"o":{"properties":{"a":{}}}}},{"properties":{"p":{},"o":{"properties":{"b":{}}}}}]}`, map[string]string{
		`{"p":1,"o":{"a":1,"b":1}}`: "ok", `{"x":1,"o":{"y":1}}`: "/o/y /x",
	})
	for _, union := range []string{"anyOf", "oneOf"} {
		judge(t, `{"`+union+`":[{"properties":{"k":{"const":1},"a":{}}},{"properties":{"k":{"const":2},"b":{"maximum":9}}}]}`, map[string]string{
			`{"k":1,"a":1}`: "ok", `{"k":2,"b":1}`: "ok", `{"k":1,"b":99}`: "/b", `{"k":3,"a":1}`: "/k",
		})
	}
	judge(t, `{"properties":{"k":{}},"if":{"properties":{"k":{"const":1}}},"then":{"properties":{"a":{}}}}`, map[string]string{
		`{"k":1,"a":1}`: "ok", `{"k":2,"a":1}`: "/a",
	})
	judge(t, `{"properties":{"a":{},"b":{}},"not":{"properties":{"a":{"const":1}}}}`, map[string]string{`{"a":1,"b":1}`: "", `{"a":2,"b":1}`: "ok"})
}

func TestDynamicReferencesWithOneTarget(t *testing.T) {
	for _, schema := range []string{
		`{"$dynamicAnchor":"n","properties":{"v":{"type":"integer"},"next":{"$dynamicRef":"#n"}}}`,
		`{"properties":{"v":{"type":"integer"},"next":{"$dynamicRef":"#"}}}`,
		`{"$schema":"https://json-schema.org/draft/2019-09/schema","$recursiveAnchor":true,"properties":{"v":{"type":"integer"},"next":{"$recursiveRef":"#"}}}`,
	} {
		judge(t, schema, map[string]string{`{"next":{"next":{"v":1}}}`: "ok", `{"next":{"v":"1"}}`: "/next/v", `{"next":{"x":1}}`: "/next/x"})
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	judge(t, `{"type":"integer","maximum":9007199254740992}`, map[string]string{
		`9007199254740992`: "ok", `40.0`: "ok", `4e1`: "ok", `9007199254740993`: "", `40.00000000000000000001`: "",
		`1e999999999`: "limit_exceeded", `1e-99999999999999999999999`: "limit_exceeded", strings.Repeat("9", 1<<20): "limit_exceeded",
	})
	judge(t, `{"multipleOf":0.01}`, map[string]string{`19.99`: "ok", `19.999`: ""})
	judge(t, `{"uniqueItems":true}`, map[string]string{
		`[1,"1",[1],-1,10,0.1,{"a":1},null,"<nil>",9007199254740992,9007199254740993]`: "ok",
		`[40,4.0e1]`: "", `[0,-0.0]`: "", `[{"a":1,"b":2},{"b":2,"a":1}]`: "",
	})
}

func TestFormatsAndPatterns(t *testing.T) {
	judge(t, `{"format":"date"}`, map[string]string{`"2024-02-29"`: "ok", `"2023-02-29"`: ""})
	judge(t, `{"format":"made-up"}`, map[string]string{`"x"`: "ok"})
	judge(t, `{"pattern":"^(?!\\.)(?!.*\\.\\.)(?=.*[)|@])([a-z.@]|-)+$"}`, map[string]string{
		`"a.b@c"`: "ok", `".a@c"`: "", `"a..b@c"`: "", `"a.b"`: "", `"A@c"`: "",
	})
	judge(t, `{"pattern":"^[\\u4e00-\\u9fff]\\\\u0041$"}`, map[string]string{`"中\\u0041"`: "ok", `"a\\u0041"`: ""})
}

func TestFaultsQuoteNoValue(t *testing.T) {
	c := contract(t, `{}`, `{"tools":{"t":{"items":{"anyOf":[{"enum":["a"]},{"format":"email"},{"pattern":"^a"}]}}}}`)
	fault := call(c, "["+repeat(5000, `"secret"`)+"]")
	if want := `the call to "t" breaks the request's schema: enum, format, pattern`; fault.Detail != want || len(fault.Violations) != maxViolations {
		t.Errorf("got %+v", fault)
	}
	judge(t, `{"properties":{}}`, map[string]string{`{"` + strings.Repeat("é", 9999) + `":1}`: "/" + strings.Repeat("é", 64) + "…"})
}

func TestRequestSchemasThatAreRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	const invalid, limit = domain.CodeInvalid, domain.CodeLimit
	for _, c := range []struct {
		schema string
		code   domain.Code
		want   string
	}{
		{`{"$ref":"file://` + filepath.ToSlash(file) + `"}`, invalid, "nothing outside"},
		{`{"$ref":"other.json"}`, invalid, `refers to "other.json"`},
		{`7`, invalid, "not valid JSON Schema"},
		{`{"$ref":"#"}`, invalid, "circle"},
		{`{"items":{"$ref":"#/$defs/a"},"$defs":{"a":{"not":{"anyOf":[{"$ref":"#/$defs/a"}]}}}}`, invalid, "circle"},
		{`{"$dynamicAnchor":"a","$ref":"b","$defs":{"b":{"$id":"b","$dynamicAnchor":"a","items":{"$dynamicRef":"#a"}}}}`, invalid, "several possible targets"},
		{`{"$ref":"https://json-schema.org/draft/2020-12/schema"}`, invalid, "several possible targets"},
		{`{"$dynamicAnchor":"a","not":{"$dynamicRef":"#a"}}`, invalid, "circle"},
		{`{"pattern":"a(?=b"}`, invalid, "not valid JSON Schema"},
		{`{"type":"text"}`, invalid, "not valid JSON Schema"},
		{`{"required":"a"}`, invalid, "not valid JSON Schema"},
		{`{"pattern":"` + strings.Repeat(`\\pL`, 2000) + `"}`, limit, "parts"},
		{`{"maximum":1e999999999}`, limit, "exponent"},
		{strings.Repeat(`{"not":`, 300) + `{}` + strings.Repeat(`}`, 300), limit, "json_depth"},
		{`{"properties":{` + repeat(20_000, `"pTHIS":true`) + `}}`, limit, "parts"},
		{`{"properties":{"` + strings.Repeat("k", 500_000) + `":{"allOf":[` + repeat(100, `{}`) + `]}}}`, limit, "parts"},
		{`{"pattern":"` + strings.Repeat("a{1000}", 1000) + `"}`, limit, "parts"},
	} {
		open := event.Open{Tools: map[string]jsontext.Value{"t": jsontext.Value(c.schema)}}
		_, err := builtIn().Contract("g1", open, domain.DefaultLimits())
		if !domain.Is(err, c.code) || !strings.HasPrefix(err.Error(), "tools.t") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: %v; want %s, %q", c.schema, err, c.code, c.want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	for _, union := range []string{"allOf", "anyOf", "oneOf"} {
		doubling := repeat(30, `"dTHIS":{"`+union+`":[{"$ref":"#/$defs/dNEXT"},{"$ref":"#/$defs/dNEXT"}]}`)
		judge(t, `{"$ref":"#/$defs/d0","$defs":{`+doubling+`,"d30":false}}`, map[string]string{`1`: "limit_exceeded"})
	}
	judge(t, `{"items":{"$ref":"#"},"contains":{"$ref":"#"}}`, map[string]string{
		`[[[1]]]`: "ok", strings.Repeat("[", 100) + strings.Repeat("]", 100): "limit_exceeded",
	})
	judge(t, `{"items":{"enum":[`+repeat(5000, "THIS")+`]}}`, map[string]string{"[" + repeat(5000, "4999") + "]": "limit_exceeded"})
	judge(t, `{"items":{"multipleOf":3e-400}}`, map[string]string{"[" + repeat(100_000, "1e400") + "]": "limit_exceeded"})

	// An honest output of some size stays well inside.
	judge(t, `{"uniqueItems":true,"items":{"properties":{"id":{"type":"integer"},"note":{"anyOf":[{"type":"string"},{"type":"null"}]}}}}`,
		map[string]string{"[" + repeat(20_000, `{"id":THIS,"note":null}`) + "]": "ok"})
}
