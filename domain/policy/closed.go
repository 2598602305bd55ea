package policy

import (
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// closer finds the properties that a closed schema does not list.
//
// Writing additionalProperties into the schema would not do: two halves of an
// allOf would refuse each other's properties, and a closed "not" or "if" would
// let more through. So each object is held to all its schemas taken together.
type closer struct {
	work  *meter
	found *violations
}

func (c closer) visit(list schemas, v any, path []string) {
	if len(list) == 0 || c.work.exhausted() {
		return
	}
	switch v := v.(type) {
	case []any:
		list = c.applying(nil, list, v)
		for i, item := range v {
			var next schemas
			for _, s := range list {
				next = append(next, forItem(s, i)...)
			}
			c.visit(orElse(next, list, func(s *jsonschema.Schema) any { return s.UnevaluatedItems }), item, append(path, strconv.Itoa(i)))
		}
	case map[string]any:
		list = c.applying(nil, list, v)
		closed := slices.ContainsFunc(list, listsProperties) && !slices.ContainsFunc(list, speaksOfOthers)
		for name, item := range v {
			var next schemas
			known := !closed
			for _, s := range list {
				subs, listed := forProperty(s, name)
				next = append(next, subs...)
				known = known || listed || slices.Contains(s.Required, name)
			}
			if !known {
				c.found.add("additionalProperties", path, name)
			}
			c.visit(orElse(next, list, func(s *jsonschema.Schema) any { return s.UnevaluatedProperties }), item, append(path, name))
		}
	}
}

func listsProperties(s *jsonschema.Schema) bool {
	return s.Properties != nil || s.PatternProperties != nil
}

func speaksOfOthers(s *jsonschema.Schema) bool {
	return s.AdditionalProperties != nil || s.UnevaluatedProperties != nil
}

// orElse returns found or, if it is empty, what the parents have for such a case.
func orElse(found, parents schemas, fallback func(*jsonschema.Schema) any) schemas {
	if len(found) == 0 {
		for _, s := range parents {
			found = found.with(fallback(s))
		}
	}
	return found
}

// applying appends to all the schemas of list, and those that they apply to v.
// A branch that v does not take lists nothing: its properties went unchecked.
func (c closer) applying(all, list schemas, v any) schemas {
	for _, s := range list {
		next := slices.Concat(s.AllOf, c.taken(s.AnyOf, v), c.taken(s.OneOf, v)).with(s.Ref)
		switch {
		case s.If == nil:
		case c.fits(s.If, v):
			next = next.with(s.Then)
		default:
			next = next.with(s.Else)
		}
		if object, ok := v.(map[string]any); ok {
			for name := range object {
				next = next.with(s.DependentSchemas[name], s.Dependencies[name])
			}
		}
		all = c.applying(append(all, s), next, v)
	}
	return all
}

// taken returns the branches that v fits. If it fits none, that is reported
// already, and all are returned so that no listed property is blamed as well.
func (c closer) taken(branches schemas, v any) schemas {
	fitting := slices.DeleteFunc(slices.Clone(branches), func(s *jsonschema.Schema) bool { return !c.fits(s, v) })
	if len(fitting) == 0 {
		return branches
	}
	return fitting
}

func (c closer) fits(s *jsonschema.Schema, v any) bool {
	return c.work.afford(schemas{s}, v, 0) && s.Validate(v) == nil
}
