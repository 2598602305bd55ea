package policy

import (
	"encoding/json"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// baseSteps is the work allowed on top of one step for each byte validated.
	baseSteps = 500_000
	// bytesPerStep is how much text can be scanned in about the time of a step.
	bytesPerStep = 256
)

// meter bounds the work of validation. The validator cannot be interrupted, and
// a small schema can make it take exponential time, so its steps are counted
// before it runs. A step is one subschema applied to one value. Unlike a
// timeout, the count gives the same verdict on every machine. Only a
// backtracker is bounded by time.
type meter struct {
	left        int
	backtracked time.Duration
}

func newMeter() *meter { return &meter{left: baseSteps} }

func (m *meter) allow(bytes int) { m.left += bytes }

func (m *meter) spend(steps int) bool {
	m.left -= steps
	return !m.exhausted()
}

func (m *meter) exhausted() bool { return m.left < 0 }

// affordMatch spends the most that matching s can take. re may be nil.
func (m *meter) affordMatch(re jsonschema.Regexp, s string) bool {
	b, ok := re.(*backtracker)
	if !ok {
		return m.spend(patternSize(re) * len(s) / bytesPerStep)
	}
	took, ok := b.try(s)
	if m.backtracked += took; !ok || m.backtracked > maxBacktracking {
		m.left = -1
	}
	return !m.exhausted()
}

// afford spends the most that holding v to each of list can take, and reports
// whether that much was left.
func (m *meter) afford(list schemas, v any, depth int) bool {
	for _, s := range list {
		// Each error carries a copy of its path, hence the depth.
		if !m.spend(1+depth/8+ownSteps(s, v)) || !m.afford(inPlace(s), v, depth) || !m.affordInside(s, v, depth+1) {
			return false
		}
	}
	return true
}

func (m *meter) affordInside(s *jsonschema.Schema, v any, depth int) bool {
	switch v := v.(type) {
	case string:
		return m.affordMatch(s.Pattern, v)
	case map[string]any:
		for name, item := range v {
			if !m.spend(len(name)/bytesPerStep + len(s.PatternProperties)) {
				return false
			}
			for p := range s.PatternProperties {
				if !m.affordMatch(p, name) {
					return false
				}
			}
			list, listed := forProperty(s, name)
			if !listed {
				list = list.with(s.UnevaluatedProperties)
			}
			if !m.afford(list, item, depth) || s.PropertyNames != nil && !m.afford(schemas{s.PropertyNames}, name, depth) {
				return false
			}
		}
	case []any:
		for i, item := range v {
			if !m.afford(forItem(s, i).with(s.Contains, s.UnevaluatedItems), item, depth) {
				return false
			}
		}
	}
	return true
}

// ownSteps is the work of those keywords of s that have no subschema.
func ownSteps(s *jsonschema.Schema, v any) (steps int) {
	if s.Const != nil {
		steps += size(*s.Const) - 1
	}
	if s.Enum != nil {
		if _, cheap := v.(string); cheap {
			steps += len(s.Enum.Values) / 64
		} else {
			steps += size(s.Enum.Values)
		}
	}
	switch v := v.(type) {
	case json.Number:
		steps = (1+steps)*size(v) - 1 // each comparison writes it out anew
	case string:
		steps += len(v) / bytesPerStep
		if s.Format != nil {
			steps += len(v)/16 + unicodeClasses(v)*stepsPerClass // the format may be regex
		}
	case []any:
		steps += len(v) / 4
		if len(s.Extensions) > 0 { // uniqueItems
			steps += size(v)
		}
	case map[string]any:
		names := len(v) + len(s.Required)
		for _, required := range s.DependentRequired {
			names += 1 + len(required)
		}
		for _, dependency := range s.Dependencies {
			required, _ := dependency.([]string)
			names += 1 + len(required)
		}
		steps += names / 4
	}
	return steps
}
