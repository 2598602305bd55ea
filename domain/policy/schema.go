package policy

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/draftgate/draftgate/domain/strictjson"
)

// Bounds on schemas, which a request may bring. See countParts for a part.
const (
	maxSchemaBytes  = 1 << 20
	maxSchemaParts  = 10_000
	maxRequestParts = 50_000
	// maxChain bounds the $ref, allOf and the like that lead one to the next.
	maxChain = 64
)

// schemaBase is where every schema claims to be. Nothing is loaded from there.
const schemaBase = "draftgate:///"

// schema is a compiled JSON Schema.
type schema struct {
	root  *jsonschema.Schema
	parts int
}

// compileSchema holds a schema to its draft.
func compileSchema(raw jsontext.Value, maxDepth int) (*schema, error) {
	return compileAs(raw, maxDepth, func(any) *jsonschema.Draft { return jsonschema.Draft2020 })
}

// compileRequested also takes a schema that mixes drafts, as providers do.
func compileRequested(raw jsontext.Value, maxDepth int) (*schema, error) {
	s, err := compileSchema(raw, maxDepth)
	// OpenAPI's keyword is valid under every draft, but means nothing there.
	if pastLimit(err) || err == nil && !bytes.Contains(raw, []byte(`"nullable"`)) {
		return s, err
	}
	if mended, failure := compileAs(raw, maxDepth, mend); failure == nil || err != nil {
		return mended, failure
	}
	return s, err
}

// compileAs has draftOf name the draft that holds unless the schema does.
func compileAs(raw jsontext.Value, maxDepth int, draftOf func(doc any) *jsonschema.Draft) (*schema, error) {
	if len(raw) > maxSchemaBytes {
		return nil, fmt.Errorf("%w: a schema may have %d bytes", errTooLarge, maxSchemaBytes)
	}
	if _, err := strictjson.Parse(string(raw), maxDepth); err != nil {
		return nil, err
	}
	doc, err := decode(raw)
	if err != nil {
		return nil, err
	}
	s := &schema{parts: 1 + len(raw)/bytesPerStep + countParts(doc, 0)}
	if err := s.checkParts(); err != nil {
		return nil, err
	}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(draftOf(doc))
	c.AssertFormat()
	c.UseLoader(nil) // the default one reads files
	c.UseRegexpEngine(compilePattern)
	if err := c.AddResource(schemaBase+"schema", doc); err != nil {
		return nil, err
	}
	if s.root, err = c.Compile(schemaBase + "schema"); err != nil {
		return nil, explainSchema(err)
	}
	if err := s.prepare(doc); err != nil {
		return nil, err
	}
	return s, s.checkParts()
}

func (s *schema) checkParts() error {
	if s.parts > maxSchemaParts {
		return fmt.Errorf("%w: a schema may have %d parts", errTooLarge, maxSchemaParts)
	}
	return nil
}

// countParts weighs a schema before it is compiled. A part is an object, a list
// or a boolean. What slows the compiler more than its size suggests weighs
// extra: a long path or id, which it copies for all that lies below, a long
// list of parts, which it may compare in pairs, and a pattern's Unicode classes.
func countParts(v any, pathBytes int) int {
	n := 1 + pathBytes/bytesPerStep
	switch v := v.(type) {
	case bool:
	case string:
		return unicodeClasses(v) * partsPerClass
	case map[string]any:
		for _, key := range []string{"$id", "id"} {
			id, _ := v[key].(string)
			pathBytes += len(id)
		}
		for key, item := range v {
			n += countParts(key, 0) + countParts(item, pathBytes+len(key))
		}
	case []any:
		listed := 0
		for _, item := range v {
			parts := countParts(item, pathBytes)
			n += parts
			listed += min(parts, 1)
		}
		n += listed * listed / 128
	default:
		return 0
	}
	return n
}

// prepare visits every subschema once, and refuses what meter could not bound.
func (s *schema) prepare(doc any) error {
	anchors := dynamicAnchors{}
	anchors.count(doc)
	seen := map[*jsonschema.Schema]bool{s.root: true}
	for queue := []*jsonschema.Schema{s.root}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if err := anchors.pin(node); err != nil {
			return err
		}
		s.parts += patternSize(node.Pattern) / instructionsPerPart
		for p := range node.PatternProperties {
			s.parts += patternSize(p) / instructionsPerPart
		}
		if node.UniqueItems {
			node.UniqueItems = false
			node.Extensions = append(node.Extensions, uniqueItems{})
		}
		for _, next := range append(inPlace(node), below(node)...) {
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	chains := map[*jsonschema.Schema]int{}
	for node := range seen {
		if chainLength(node, chains) > maxChain {
			return fmt.Errorf("$ref, allOf and the like go in a circle, or more than %d deep, without entering a property or an item", maxChain)
		}
	}
	return nil
}

// chainLength is how many schemas in a row apply to one value, from node on.
func chainLength(node *jsonschema.Schema, known map[*jsonschema.Schema]int) int {
	if n, ok := known[node]; ok {
		return n
	}
	known[node] = maxChain // met again before it is done, it is in a circle
	longest := 0
	for _, next := range inPlace(node) {
		longest = max(longest, chainLength(next, known))
	}
	known[node] = longest + 1
	return longest + 1
}

// uniqueItems stands in for the validator's own, whose hash ignores signs and
// nesting, so that chosen items make it take quadratic time.
type uniqueItems struct{}

func (uniqueItems) Validate(ctx *jsonschema.ValidatorContext, v any) {
	items, _ := v.([]any)
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		identity := string(appendIdentity(nil, item))
		if seen[identity] {
			ctx.AddError(&kind.UniqueItems{})
			return
		}
		seen[identity] = true
	}
}

// explainSchema rewords an error of the compiler for the schema's author.
func explainSchema(err error) error {
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("refers to %q, but nothing outside the schema is ever loaded; put it under $defs",
			strings.TrimPrefix(load.URL, schemaBase))
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			for len(cause.Causes) > 0 {
				cause = cause.Causes[0]
			}
			_, why, _ := strings.Cut(cause.Error(), "': ")
			return at(fmt.Errorf("not valid JSON Schema: %s", why), cause.InstanceLocation...)
		}
	}
	return errors.New(strings.ReplaceAll(err.Error(), schemaBase+"schema", ""))
}
