package config

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/draftgate/draftgate/domain/guard"
)

func editorSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	s, err := jsonschema.NewCompiler().Compile(filepath.Join("..", "..", "schemas", "config.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// asValue reads YAML into the form that the validator takes.
func asValue(t *testing.T, text string) any {
	t.Helper()
	root, err := parseYAML(document{}, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	raw, err := json.Marshal(root)
	if err != nil {
		t.Fatal(err)
	}
	v, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestSchemaHasTheSameFields(t *testing.T) {
	sameFields(t, "", reflect.TypeFor[file](), editorSchema(t))
}

func sameFields(t *testing.T, path string, goType reflect.Type, s *jsonschema.Schema) {
	for s.Ref != nil {
		s = s.Ref
	}
	switch goType.Kind() {
	case reflect.Pointer:
		sameFields(t, path, goType.Elem(), s)
	case reflect.Slice:
		if goType != reflect.TypeFor[jsontext.Value]() {
			sameFields(t, path+"[]", goType.Elem(), s.Items2020)
		}
	case reflect.Map:
		sameFields(t, path+".*", goType.Elem(), s.AdditionalProperties.(*jsonschema.Schema))
	case reflect.Struct:
		fields := fieldsOf(goType)
		inGo, inSchema := slices.Sorted(maps.Keys(fields)), slices.Sorted(maps.Keys(s.Properties))
		if !slices.Equal(inGo, inSchema) || s.AdditionalProperties != false {
			t.Errorf("%s: Go has %v, the schema %v and additionalProperties %v", path, inGo, inSchema, s.AdditionalProperties)
			return
		}
		for name, f := range fields {
			if s.Properties[name].Description == "" {
				t.Errorf("%s.%s has no description", path, name)
			}
			sameFields(t, path+"."+name, f.Type, s.Properties[name])
		}
	}
}

func TestSchemaHasTheSamePresets(t *testing.T) {
	policy := editorSchema(t).Properties["policies"].AdditionalProperties.(*jsonschema.Schema).Ref
	got := policy.Properties["guardrails"].Items2020.Ref.Properties["preset"].Enum.Values
	if want := guard.Presets(); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the schema has %v, the guard %v", got, want)
	}
}

func TestSchemaJudgesAlike(t *testing.T) {
	editor := editorSchema(t)
	judge := func(good bool, wrap func(string) string, samples ...string) {
		for _, sample := range samples {
			text := wrap(sample)
			_, loadErr := Parse("f.yaml", []byte(text))
			if schemaErr := editor.Validate(asValue(t, text)); (loadErr == nil) != good || (schemaErr == nil) != good {
				t.Errorf("%s: want good=%v\nloader: %v\nschema: %v", text, good, loadErr, schemaErr)
			}
		}
	}
	top := func(s string) string { return s }
	limit := func(s string) string { return "limits: {" + s + "}" }
	inPolicy := func(s string) string { return "policies: {p: {" + s + "}}" }
	rule := func(s string) string { return inPolicy("guardrails: [{" + s + "}]") }

	judge(true, top, "{}", "limits:", "policies: {p: }", "$schema: x", "retention: {drafts: 7d, results: 0}", "retention: {drafts: 0, results: 0s}", "retention: {results: 30d}")
	judge(false, top, "[]", "limit: {}", "limits: 1", "policies: []", "policies: {a b: {}}", "retention: {results: 1}", "retention: {drafts: 7}")
	judge(true, limit, "gap_timeout: 1ms", "idle_timeout: 1s", "lifetime: 1s", "lifetime: 1d1h30m", "output: 8388608", "output: 1.5MiB",
		"event: 512 kB", "items: 65536", "json_depth: 1000")
	judge(false, limit, "lifetime: 0", "lifetime: -1s", "lifetime: 5", "lifetime: ''", "lifetime: 1w", "lifetime: [1s]", "output: 8388609",
		"output: 0", "output: 1.5", "output: '1,5MB'", "output: 1M", "items: 0", "items: 65537", "items: 1.5", "items: '1'", "items: null", "json_depth: 1001")
	judge(true, inPolicy, "mask_secrets: false", "undeclared_tools: accept", "schema: true", "tools: {t: }", "checks: [{expr: 'true'}]")
	judge(false, inPolicy, "mask_secrets: 0", "undeclared_tools: allow", "schema: object", "schema: null", "tools: [t]", "tools: {t: {shema: {}}}",
		"checks: [{message: m}]", "checks: [null]", "checks: ['true']", "checks: {expr: 'true'}")
	judge(true, rule, "preset: pii_shield, except_tools: [t]", "name: r, type: regex, pattern: a, action: mask, mask_with: x",
		"name: r, type: keyword, keywords: [a], action: flag", "name: r, type: pii, entities: [email], stage: output, action: block")
	judge(false, rule, "", "preset: none", "name: r, type: none, action: flag", "name: r, type: regex, action: flag",
		"name: r, type: regex, pattern: a, action: drop", "name: r, type: regex, pattern: a, action: flag, stage: never",
		"name: r, type: keyword, keywords: [1], action: flag")
}
