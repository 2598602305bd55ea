package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/draftgate/draftgate/domain"
)

const (
	// maxViolations bounds the paths in a Fault.
	maxViolations = 20
	// maxCollected bounds those from which they are chosen.
	maxCollected = 1000
)

// validate holds v to s, which may be nil. The fault calls them what and whose.
func (s *schema) validate(what, whose string, v any, closed bool, work *meter) *domain.Fault {
	if s == nil {
		return nil
	}
	var found violations
	if root := (schemas{s.root}); work.afford(root, v, 0) {
		if err, ok := errors.AsType[*jsonschema.ValidationError](s.root.Validate(v)); ok {
			found.collect(err)
		}
		if closed {
			closer{work, &found}.visit(root, v, nil)
		}
	}
	if work.exhausted() {
		return &domain.Fault{Reason: domain.LimitExceeded, Detail: fmt.Sprintf("holding %s to %s would take too many steps", what, whose)}
	}
	if len(found.pointers) == 0 {
		return nil
	}
	pointers := distinct(found.pointers)
	return &domain.Fault{
		Reason:     domain.SchemaViolation,
		Detail:     fmt.Sprintf("%s breaks %s: %s", what, whose, strings.Join(distinct(found.keywords), ", ")),
		Violations: slices.Clone(pointers[:min(len(pointers), maxViolations)]),
	}
}

func distinct(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

// violations gathers where a value breaks a schema, and which keywords. The
// validator's own messages quote values, so none is used.
type violations struct {
	pointers []string
	keywords []string
}

func (f *violations) add(keyword string, path []string, more ...string) {
	if len(f.pointers) == maxCollected {
		return
	}
	var pointer jsontext.Pointer
	for _, token := range slices.Concat(path, more) {
		pointer = pointer.AppendToken(clip(token))
	}
	f.pointers = append(f.pointers, string(pointer))
	f.keywords = append(f.keywords, keyword)
}

func (f *violations) collect(err *jsonschema.ValidationError) {
	keyword := "not" // "not" and the schema false, its equal, have no keyword path
	if path := err.ErrorKind.KeywordPath(); len(path) > 0 {
		keyword = path[0]
	}
	var properties []string
	switch k := err.ErrorKind.(type) {
	case *kind.Required:
		properties = k.Missing
	case *kind.DependentRequired:
		properties = k.Missing
	case *kind.Dependency:
		properties = k.Missing
	case *kind.AdditionalProperties:
		properties = k.Properties
	case *kind.PropertyNames:
		properties = []string{k.Property}
	case *kind.Contains, *kind.MinContains: // no single item is to blame
	default:
		for _, cause := range err.Causes {
			f.collect(cause)
		}
		if len(err.Causes) > 0 {
			return
		}
	}
	for _, name := range properties {
		f.add(keyword, err.InstanceLocation, name)
	}
	if len(properties) == 0 {
		f.add(keyword, err.InstanceLocation)
	}
}
