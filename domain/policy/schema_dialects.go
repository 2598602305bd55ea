package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The keywords whose value is a schema or a list of them, and those with schemas by name.
var (
	HoldSchemas = strings.Fields(`allOf anyOf oneOf not if then else items prefixItems additionalItems unevaluatedItems
		contains additionalProperties unevaluatedProperties propertyNames`)
	HoldNamedSchemas = strings.Fields(`$defs definitions properties patternProperties dependentSchemas dependencies`)
)

// annotations restrict no value.
var annotations = strings.Fields(`$schema $comment title description default examples deprecated readOnly writeOnly`)

// mender rewrites a schema that is valid under no single draft, so that it says what its
// author meant. Providers never hold a request's schema to its draft, and so generators
// mix the drafts' forms freely. Subschemas stay where they are, so a $ref keeps its target.
type mender struct {
	// idKeyword is "id" in draft 4.
	idKeyword string
	// These say how tuples were written: as up to draft 2019-09, and as since.
	listedItems, prefixItems bool
}

// mend changes doc in place, and returns the draft that it now follows.
func mend(doc any) *jsonschema.Draft {
	m := mender{idKeyword: "$id"}
	root, _ := doc.(map[string]any)
	if named, _ := root["$schema"].(string); strings.Contains(named, "draft-04") {
		m.idKeyword = "id"
	}
	if m.visit(doc); m.listedItems && !m.prefixItems {
		return jsonschema.Draft2019
	}
	return jsonschema.Draft2020
}

func (m *mender) visit(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			m.visit(item)
		}
	case map[string]any:
		maps.DeleteFunc(v, func(keyword string, value any) bool {
			return value == nil && keyword != "const" || slices.Contains(annotations, keyword)
		})
		_, listed := v["items"].([]any)
		m.listedItems, m.prefixItems = m.listedItems || listed, m.prefixItems || v["prefixItems"] != nil
		m.mendID(v)
		mendBound(v, "exclusiveMinimum", "minimum")
		mendBound(v, "exclusiveMaximum", "maximum")
		mendRequired(v)
		mendType(v)
		mendNullable(v)
		for _, keyword := range HoldSchemas {
			m.visit(v[keyword])
		}
		for _, keyword := range HoldNamedSchemas {
			named, _ := v[keyword].(map[string]any)
			for _, sub := range named {
				m.visit(sub)
			}
		}
	}
}

// mendID splits off the fragment, which later drafts call an anchor.
func (m *mender) mendID(s map[string]any) {
	id, _ := s[m.idKeyword].(string)
	delete(s, m.idKeyword)
	base, fragment, _ := strings.Cut(id, "#")
	if strings.HasPrefix(fragment, "/") { // it only repeats where the schema stands
		return
	}
	if base != "" {
		s["$id"] = base
	}
	if fragment != "" {
		s["$anchor"] = fragment
	}
}

// mendBound replaces the flag of draft 4 and OpenAPI 3.0 with the number beside it.
func mendBound(s map[string]any, exclusive, bound string) {
	if on, isFlag := s[exclusive].(bool); on && s[bound] != nil {
		s[exclusive] = s[bound]
	} else if isFlag {
		delete(s, exclusive)
	}
}

// mendRequired gathers the flags that draft 3 puts on the properties, and drops repeats.
func mendRequired(s map[string]any) {
	if _, isFlag := s["required"].(bool); isFlag {
		delete(s, "required")
	}
	names, isList := s["required"].([]any)
	if !isList && s["required"] != nil {
		return
	}
	properties, _ := s["properties"].(map[string]any)
	for name, sub := range properties {
		if sub, _ := sub.(map[string]any); sub["required"] == true {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		s["required"] = withoutRepeats(names)
	}
}

// mendType takes Gemini's capitals, and draft 3's "any".
func mendType(s map[string]any) {
	types, isList := s["type"].([]any)
	if !isList {
		types = []any{s["type"]}
	}
	for i, t := range types {
		name, ok := t.(string)
		if !ok {
			return
		}
		types[i] = strings.ToLower(name)
	}
	if s["type"] = withoutRepeats(types); slices.Contains(types, "any") {
		delete(s, "type")
	}
}

// mendNullable spells out OpenAPI 3.0's flag. It takes type as a list.
func mendNullable(s map[string]any) {
	if s["nullable"] != true {
		return
	}
	if types, ok := s["type"].([]any); ok {
		s["type"] = withoutRepeats(append(types, "null"))
	}
	for keyword, null := range map[string]any{"enum": nil, "anyOf": map[string]any{"type": "null"}} {
		if list, ok := s[keyword].([]any); ok {
			s[keyword] = append(list, null)
		}
	}
}

func withoutRepeats(list []any) []any {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(list), func(item any) bool {
		identity := string(appendIdentity(nil, item))
		repeat := seen[identity]
		seen[identity] = true
		return repeat
	})
}
