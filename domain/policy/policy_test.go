package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

func parse[T any](t testing.TB, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v, json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	return v
}

func mustCompile(t testing.TB, name, spec string) *Policy {
	t.Helper()
	p, err := Compile(name, parse[Spec](t, spec))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func contract(t testing.TB, spec, open string) *Contract {
	t.Helper()
	c, err := mustCompile(t, "p", spec).Contract("g1", parse[event.Open](t, open), domain.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// call returns the verdict on one call to the tool t.
func call(c *Contract, args string) *domain.Fault {
	_, fault := c.Validate("", []Call{{"t", jsontext.Value(args)}})
	return fault
}

// verdict is "ok", or the reason followed by the violations.
func verdict(f *domain.Fault) string {
	if f == nil {
		return "ok"
	}
	return strings.Join(append([]string{string(f.Reason)}, f.Violations...), " ")
}

func TestVersion(t *testing.T) {
	const spec = `{"mask_secrets":false,"tools":{"a":{},"b":{"schema":{"title":"é","maximum":9007199254740993}}}}`
	p := mustCompile(t, "p", spec)
	stored, err := json.Marshal(p.Spec)
	if err != nil {
		t.Fatal(err)
	}
	reordered := `{"tools":{"b":{"schema":{ "maximum": 9007199254740993, "title":"\u00e9" }},"a":{}},"mask_secrets":false}`
	for _, same := range []string{string(stored), reordered} {
		if got := mustCompile(t, "p", same).Version; got != p.Version {
			t.Errorf("%s has version %s, want %s", same, got, p.Version)
		}
	}
	for _, other := range []*Policy{
		mustCompile(t, "q", spec),
		mustCompile(t, "p", strings.Replace(spec, "993", "992", 1)),
		mustCompile(t, "p", strings.Replace(spec, `"mask_secrets":false,`, "", 1)),
	} {
		if other.Version == p.Version {
			t.Errorf("%s %+v shares the version", other.Name, other.Spec)
		}
	}
	if err := domain.CheckID("version", p.Version); err != nil {
		t.Error(err)
	}
}

func TestCompileNamesTheField(t *testing.T) {
	for spec, want := range map[string]string{
		`{"undeclared_tools":"allow"}`:                                "undeclared_tools: must be reject or accept",
		`{"schema":{"properties":{"a":{"type":"int"}}}}`:              "schema.properties.a.type: not valid JSON Schema: value must be one of",
		`{"checks":[{"expr":"true"},{"expr":"args.a"}]}`:              "checks.1.expr: undeclared reference to 'args'",
		`{"checks":[{"message":"m"}]}`:                                "checks.0.expr: needs a CEL expression",
		`{"checks":[{"expr":"size(text)"}]}`:                          "checks.0.expr: must give a bool, but gives int",
		`{"checks":[{"expr":"text.matches('(')"}]}`:                   "checks.0.expr: invalid matches argument",
		`{"tools":{"t":{"checks":[{"expr":"args.a <"}]}}}`:            "tools.t.checks.0.expr: Syntax error",
		`{"tools":{"t":{"checks":[{"expr":"args.a <= 1e18"}]}}}`:      "tools.t.checks.0.expr: write a number this large as an integer",
		`{"tools":{"t":{"schema":{"$ref":"#/$defs/x"}}}}`:             `tools.t.schema: json-pointer in "#/$defs/x" not found`,
		`{"guardrails":[{"name":"r","type":"regex","pattern":"(" }]}`: "guardrails.0: ",
	} {
		_, err := Compile("p", parse[Spec](t, spec))
		if _, ok := errors.AsType[*FieldError](err); !ok || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: %v; want %s", spec, err, want)
		}
	}
}

func TestSet(t *testing.T) {
	pay, own := mustCompile(t, "pay", `{}`), mustCompile(t, Default, `{"show_reasoning":true}`)
	if p, err := NewSet(pay).Get(""); err != nil || p.Name != Default || p.Guard == nil {
		t.Errorf("built-in default: %v, %v", p, err)
	}
	set := NewSet(pay, own)
	if p, _ := set.Get(""); p != own || !slices.Equal(set.All(), []*Policy{own, pay}) {
		t.Errorf("own default: %v of %v", p, set.All())
	}
	_, err := set.Get("pya")
	if !domain.Is(err, domain.CodeUnknownPolicy) || err.Error() != `there is no policy "pya"; the policies are: default, pay` {
		t.Error(err)
	}
}

func TestToolsOfPolicyAndRequest(t *testing.T) {
	const (
		atMost9  = `{"tools":{"t":{"schema":{"properties":{"a":{"maximum":9}}}}}}`
		atLeast3 = `{"tools":{"t":{"properties":{"a":{"minimum":3}}}}}`
	)
	for _, c := range []struct{ spec, open, args, want string }{
		{`{}`, `{}`, `{}`, "undeclared_tool"},
		{`{"tools":{"u":{}}}`, `{"tools":{"v":{}}}`, `{}`, "undeclared_tool"},
		{`{"undeclared_tools":"accept"}`, `{}`, `{}`, "ok"},
		{`{"tools":{"t":{}}}`, `{}`, `{"a":1}`, "ok"},
		{`{}`, `{"tools":{"t":null}}`, `{"a":1}`, "ok"},
		{`{}`, atLeast3, `{"a":5,"b":1}`, "ok"},
		{atMost9, atLeast3, `{"a":5}`, "ok"},
		{atMost9, atLeast3, `{"a":10}`, "schema_violation /a"},
		{atMost9, atLeast3, `{"a":2}`, "schema_violation /a"},
		{atMost9, `{"tools":{"t":{"additionalProperties":true}}}`, `{"b":1}`, "schema_violation /b"},
	} {
		if got := verdict(call(contract(t, c.spec, c.open), c.args)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestStructuredText(t *testing.T) {
	c := contract(t, `{"schema":{"properties":{"a":{"maximum":9}}},"checks":[{"expr":"json.a != 7"}],"tools":{"t":{}}}`,
		`{"schema":{"required":["b"]}}`)
	got, fault := c.Validate(" {\"a\": 1.0, \"b\": 9007199254740993}\n", nil)
	if !c.Structured() || fault != nil || string(got) != `{"a":1.0,"b":9007199254740993}` {
		t.Errorf("got %s, %v", got, fault)
	}
	for text, want := range map[string]string{
		``:                       "schema_violation",
		`{"a":1,"b":1`:           "schema_violation",
		`{"a":1,"a":1,"b":1}`:    "schema_violation",
		`{"a":10,"b":1}`:         "schema_violation /a",
		`{"a":1}`:                "schema_violation /b",
		`{"a":7,"b":1}`:          "check_failed",
		strings.Repeat("[", 300): "limit_exceeded",
	} {
		if got, fault := c.Validate(text, nil); got != nil || verdict(fault) != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, fault, want)
		}
	}
	step := []Call{{"t", jsontext.Value(`{}`)}}
	if got, fault := c.Validate("\n", step); got != nil || fault != nil {
		t.Errorf("a step of a tool loop: %s, %v", got, fault)
	}
	if _, fault := c.Validate("Calling.", step); verdict(fault) != "schema_violation" {
		t.Errorf("prose beside a call: %v", fault)
	}
}

func TestCacheReusesAndEvicts(t *testing.T) {
	cache := newSchemaCache(10)
	get := func(n int) *schema {
		s, err := cache.get(fmt.Appendf(nil, `{"maximum":%d}`, n), 8)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	first := get(0)
	if get(0) != first {
		t.Error("compiled twice")
	}
	for n := range 100 {
		get(n)
	}
	if held := cache.recent.Len(); held != 10/first.parts {
		t.Errorf("holds %d schemas of %d parts", held, first.parts)
	}
}

func BenchmarkContractAndValidate(b *testing.B) {
	const schema = `{"type":"object","required":["amount"],"properties":{"amount":{"type":"integer"},"invoice":{"type":"string"}}}`
	p := mustCompile(b, "p", `{"tools":{"t":{"schema":`+schema+`,"checks":[{"expr":"args.amount <= 1000"}]}}}`)
	open := parse[event.Open](b, `{"tools":{"t":`+schema+`}}`)
	b.ReportAllocs()
	for b.Loop() {
		c, err := p.Contract("g1", open, domain.DefaultLimits())
		if err != nil || call(c, `{"amount":40,"invoice":"inv-17"}`) != nil {
			b.Fatal("refused")
		}
	}
}
