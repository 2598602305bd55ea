package policy

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// schemas is a list of compiled subschemas.
type schemas []*jsonschema.Schema

// with appends those of the candidates that are schemas. The validator keeps nil
// for an absent keyword, and booleans and lists in some of the same fields.
func (list schemas) with(candidates ...any) schemas {
	for _, c := range candidates {
		if s, _ := c.(*jsonschema.Schema); s != nil {
			list = append(list, s)
		}
	}
	return list
}

// inPlace returns the subschemas that may apply to the same value as s.
func inPlace(s *jsonschema.Schema) schemas {
	list := schemas(slices.Concat(s.AllOf, s.AnyOf, s.OneOf)).with(s.Ref, s.Not, s.If, s.Then, s.Else)
	for _, dependent := range s.DependentSchemas {
		list = append(list, dependent)
	}
	for _, dependent := range s.Dependencies {
		list = list.with(dependent)
	}
	return list
}

// below returns the subschemas that may apply to something inside s's value.
func below(s *jsonschema.Schema) schemas {
	list := slices.AppendSeq(slices.Collect(maps.Values(s.Properties)), maps.Values(s.PatternProperties))
	return schemas(append(list, tuple(s)...)).with(s.AdditionalProperties, s.UnevaluatedProperties,
		s.PropertyNames, s.Items, s.Items2020, s.AdditionalItems, s.UnevaluatedItems, s.Contains)
}

// forProperty returns the subschemas that s has for a property, and whether it
// lists the property, by name or by pattern.
func forProperty(s *jsonschema.Schema, name string) (list schemas, listed bool) {
	list = list.with(s.Properties[name])
	for p, sub := range s.PatternProperties {
		if p.MatchString(name) {
			list = append(list, sub)
		}
	}
	if len(list) > 0 {
		return list, true
	}
	return list.with(s.AdditionalProperties), false
}

// forItem returns the subschemas that s has for the item at index i.
func forItem(s *jsonschema.Schema, i int) schemas {
	if first := tuple(s); i < len(first) {
		return schemas{first[i]}
	}
	return schemas(nil).with(s.Items, s.Items2020, s.AdditionalItems)
}

// tuple returns the schemas of a list's first items, in any draft's spelling.
func tuple(s *jsonschema.Schema) []*jsonschema.Schema {
	if first, ok := s.Items.([]*jsonschema.Schema); ok {
		return first
	}
	return s.PrefixItems
}
