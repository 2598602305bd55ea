// Package policy decides whether a whole output may be committed.
//
// [Compile] turns a [Spec] into a [Policy]. [Policy.Contract] adds the tools and
// the schema that one generation was opened with, and [Contract.Validate] holds
// the output to both: strict JSON, JSON Schema, CEL checks and declared tools.
// All three types are immutable and safe for concurrent use.
package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/guard"
)

// Policy is a compiled Spec.
type Policy struct {
	Name string
	// Version is a hex digest of Name and Spec. The order of keys does not count.
	Version string
	Spec    Spec
	// Guard has the local guardrails.
	Guard *guard.Guard

	callouts []Guardrail
	text     rules
	tools    map[string]rules
	effects  map[string]effect
}

// rules are what a policy asks of the text, or of one tool's arguments.
type rules struct {
	schema *schema // may be nil
	checks []check
}

// Compile checks spec and prepares it for use. Its errors are a *FieldError.
func Compile(name string, spec Spec) (*Policy, error) {
	if err := domain.CheckID("a policy's name", name); err != nil {
		return nil, at(err)
	}
	if u := spec.UndeclaredTools; u != "" && u != Reject && u != Accept {
		return nil, at(fmt.Errorf("must be %s or %s", Reject, Accept), "undeclared_tools")
	}
	if d := spec.OnDisconnect; d != "" && d != Cancel && d != Continue {
		return nil, at(fmt.Errorf("must be %s or %s", Cancel, Continue), "on_disconnect")
	}
	p := &Policy{Name: name, Spec: spec, tools: make(map[string]rules, len(spec.Tools)), effects: map[string]effect{}}
	err := p.compileGuardrails()
	if err != nil {
		return nil, err
	}
	if p.text, err = compileRules(spec.Schema, spec.Checks, textScope); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Tools)) {
		if name == "" {
			return nil, at(errors.New("a tool needs a name"), "tools")
		}
		tool := spec.Tools[name]
		if p.tools[name], err = compileRules(tool.Schema, tool.Checks, toolScope); err != nil {
			return nil, at(err, "tools", name)
		}
		if p.effects[name], err = compileEffect(tool); err != nil {
			return nil, at(err, "tools", name)
		}
	}
	if p.Version, err = version(name, spec); err != nil {
		return nil, at(err)
	}
	return p, nil
}

func compileRules(raw jsontext.Value, checks []Check, in scope) (r rules, err error) {
	if len(raw) > 0 {
		// A stored policy must compile whatever limits are configured later.
		if r.schema, err = compileSchema(raw, domain.DefaultLimits().JSONDepth); err != nil {
			return rules{}, at(err, "schema")
		}
	}
	for i, c := range checks {
		compiled, err := compileCheck(c, in)
		if err != nil {
			return rules{}, at(err, "checks", strconv.Itoa(i), "expr")
		}
		r.checks = append(r.checks, compiled)
	}
	return r, nil
}

func version(name string, spec Spec) (string, error) {
	// Not RFC 8785, which would round the numbers in schemas.
	canonical, err := json.Marshal([]any{name, spec}, json.Deterministic(true), jsontext.ReorderRawObjects(true))
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:8]), err
}
