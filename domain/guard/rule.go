package guard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/draftgate/draftgate/domain/guard/entity"
)

// Stage says which text a rule applies to.
type Stage string

// The stages.
const (
	Input  Stage = "input"
	Output Stage = "output"
	Both   Stage = "both"
)

// covers reports whether the stages have any text in common.
func (s Stage) covers(other Stage) bool { return s == other || s == Both || other == Both }

// Action is what a rule does to a match, besides recording it.
type Action string

// The actions.
const (
	Block Action = "block"
	Mask  Action = "mask"
	Flag  Action = "flag"
)

// The types of rule.
const (
	TypeKeyword  = "keyword"
	TypeRegex    = "regex"
	TypePII      = "pii"
	TypeMaxChars = "max_chars"
)

// Rule is a rule as written in a policy.
type Rule struct {
	// Name labels matches and errors. It defaults to the preset or the type.
	Name string `json:"name,omitzero"`
	// Preset names a ready-made rule, whose Name, Stage, Action, EntityActions
	// and ExceptTools this one may override.
	Preset string `json:"preset,omitzero"`
	Type   string `json:"type,omitzero"`
	// Stage defaults to Both.
	Stage Stage `json:"stage,omitzero"`
	// Action defaults to Mask for a pii rule, and to Block for the others.
	Action Action `json:"action,omitzero"`
	// MaskWith replaces the rule's usual mask.
	MaskWith string `json:"mask_with,omitzero"`
	// ExceptTools names tools to whose arguments the rule does not apply at all.
	ExceptTools []string `json:"except_tools,omitzero"`

	// Keywords are the substrings that a keyword rule finds, in any case.
	Keywords []string `json:"keywords,omitzero"`
	// Pattern is the RE2 expression of a regex rule.
	Pattern string `json:"pattern,omitzero"`
	// Entities and CustomEntities are what a pii rule finds.
	Entities       []string       `json:"entities,omitzero"`
	CustomEntities []CustomEntity `json:"custom_entities,omitzero"`
	// EntityActions overrides Action for some of them.
	EntityActions map[string]Action `json:"entity_actions,omitzero"`
	// MaxChars is the number of characters that a max_chars rule allows.
	MaxChars int `json:"max_chars,omitzero"`
}

// CustomEntity is an entity that a pii rule defines for itself.
type CustomEntity struct {
	Name    string `json:"name,omitzero"`
	Pattern string `json:"pattern,omitzero"`
	// Checksum is empty or "luhn".
	Checksum string `json:"checksum,omitzero"`
	MaskWith string `json:"mask_with,omitzero"`
}

// RuleError says why a rule was refused.
type RuleError struct {
	// Index is the rule's place in the list given to Compile, from 0.
	Index int
	Name  string
	Err   error
}

func (e *RuleError) Error() string {
	if e.Name == "" {
		return fmt.Sprintf("guardrail %d: %v", e.Index+1, e.Err)
	}
	return fmt.Sprintf("guardrail %q: %v", e.Name, e.Err)
}

func (e *RuleError) Unwrap() error { return e.Err }

// SecretsRule names the default rule and its preset. A rule that uses this
// preset on output takes the default rule's place.
const SecretsRule = "mask_secrets"

var presets = map[string]Rule{
	"pii_shield":      {Stage: Both, Action: Mask, Entities: []string{"email", "phone", "ssn", "credit_card", "ip"}},
	"secrets_blocker": {Stage: Both, Action: Block, Entities: entity.Secrets()},
	SecretsRule:       {Stage: Output, Action: Mask, Entities: entity.Secrets()},
}

// Entities returns the names of the built-in entities.
func Entities() []string { return entity.Names() }

// Presets returns the names of the presets.
func Presets() []string { return slices.Sorted(maps.Keys(presets)) }

func (r Rule) label() string { return cmp.Or(r.Name, r.Preset, r.Type) }

// resolve checks the fields, and fills in the preset and the defaults.
func (r Rule) resolve() (Rule, error) {
	if err := r.checkFields(); err != nil {
		return r, err
	}
	r.Name = r.label()
	if preset, ok := presets[r.Preset]; ok {
		r.Type, r.Entities = TypePII, preset.Entities
		r.Stage, r.Action = cmp.Or(r.Stage, preset.Stage), cmp.Or(r.Action, preset.Action)
	}
	if r.Type == TypePII || r.MaskWith != "" {
		r.Action = cmp.Or(r.Action, Mask)
	}
	r.Stage, r.Action = cmp.Or(r.Stage, Both), cmp.Or(r.Action, Block)
	if slices.Contains(r.ExceptTools, "") {
		return r, errors.New("except_tools has an empty name")
	}
	return r, cmp.Or(oneOf("stage", r.Stage, Input, Output, Both), checkAction(r.Action))
}

// checkFields refuses a field that would have no effect.
func (r Rule) checkFields() error {
	kind, err := "type "+r.Type, oneOf("type", r.Type, TypeKeyword, TypeRegex, TypePII, TypeMaxChars)
	switch {
	case r.Preset == "" && r.Type == "":
		return errors.New("it needs a type or a preset")
	case r.Preset != "" && r.Type != "":
		return errors.New("it has both a type and a preset")
	case r.Preset != "":
		kind, err = "a preset", oneOf("preset", r.Preset, Presets()...)
	}
	if err != nil {
		return err
	}
	for _, field := range []struct {
		name         string
		set, belongs bool
	}{
		{"keywords", r.Keywords != nil, r.Type == TypeKeyword},
		{"pattern", r.Pattern != "", r.Type == TypeRegex},
		{"entities", r.Entities != nil, r.Type == TypePII},
		{"custom_entities", r.CustomEntities != nil, r.Type == TypePII},
		{"entity_actions", r.EntityActions != nil, r.Type == TypePII || r.Preset != ""},
		{"max_chars", r.MaxChars != 0, r.Type == TypeMaxChars},
	} {
		if field.set && !field.belongs {
			return fmt.Errorf("%s does not go with %s", field.name, kind)
		}
	}
	return nil
}

func checkAction(a Action) error { return oneOf("action", a, Block, Mask, Flag) }

func oneOf[S ~string](what string, value S, allowed ...S) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return fmt.Errorf("unknown %s %q: use one of %s", what, value, strings.Join(names, ", "))
}
