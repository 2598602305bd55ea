package policy

import (
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// dynamicAnchors counts how often a schema defines each $dynamicAnchor, and under
// the empty name $recursiveAnchor.
type dynamicAnchors map[string]int

func (a dynamicAnchors) count(v any) {
	switch v := v.(type) {
	case map[string]any:
		if name, ok := v["$dynamicAnchor"].(string); ok {
			a[name]++
		}
		if v["$recursiveAnchor"] == true {
			a[""]++
		}
		for _, item := range v {
			a.count(item)
		}
	case []any:
		for _, item := range v {
			a.count(item)
		}
	}
}

var errManyTargets = errors.New("a $dynamicRef or $recursiveRef that has several possible targets, as in a meta-schema, is not supported; use $ref")

// pin turns a node's dynamic references into plain ones, which meter can follow. That
// keeps their meaning if they have one possible target.
func (a dynamicAnchors) pin(node *jsonschema.Schema) error {
	follow := func(target *jsonschema.Schema, anchor string, dynamic bool) error {
		if dynamic && (a[anchor] > 1 || !strings.HasPrefix(target.Location, schemaBase)) {
			return errManyTargets
		}
		node.AllOf = append(node.AllOf, target)
		return nil
	}
	dynamic, recursive := node.DynamicRef, node.RecursiveRef
	node.DynamicRef, node.RecursiveRef = nil, nil
	if dynamic != nil {
		if err := follow(dynamic.Ref, dynamic.Anchor, dynamic.Anchor != "" && dynamic.Ref.DynamicAnchor == dynamic.Anchor); err != nil {
			return err
		}
	}
	if recursive != nil {
		return follow(recursive, "", recursive.RecursiveAnchor)
	}
	return nil
}
