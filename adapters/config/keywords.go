package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/draftgate/draftgate/domain/policy"
)

// keywords are those of JSON Schema that restrict a value.
var keywords = slices.Concat(policy.HoldSchemas, policy.HoldNamedSchemas, strings.Fields(`$ref type enum const format pattern required
	minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems
	minContains maxContains minProperties maxProperties dependentRequired`))

// checkKeywords refuses a misspelled keyword in the schema, or list of schemas,
// at doc. JSON Schema ignores what it does not know, so "maximun" would quietly
// allow any amount. A word that resembles no keyword stays an annotation.
func checkKeywords(doc document) error {
	if doc.node == nil {
		return nil
	}
	var inside []document
	for i := range doc.node.items {
		inside = append(inside, doc.at(strconv.Itoa(i)))
	}
	for _, key := range doc.node.keys {
		switch here := doc.at(key); {
		case slices.Contains(policy.HoldSchemas, key):
			inside = append(inside, here)
		case slices.Contains(policy.HoldNamedSchemas, key):
			for _, name := range here.node.keys {
				inside = append(inside, here.at(name))
			}
		case !slices.Contains(keywords, key) && !strings.HasPrefix(key, "x-"):
			if meant := nearest(key, keywords, min(len(key)/3, 2)); len(meant) > 3 {
				return here.errorf("JSON Schema would ignore this; did you mean %s?", meant)
			}
		}
	}
	for _, sub := range inside {
		if err := checkKeywords(sub); err != nil {
			return err
		}
	}
	return nil
}
