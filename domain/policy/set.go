package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/draftgate/draftgate/domain"
)

// Default is the policy that applies when none is named.
const Default = "default"

var builtIn = sync.OnceValue(func() *Policy {
	p, err := Compile(Default, Spec{})
	if err != nil {
		panic("policy: the empty policy does not compile: " + err.Error())
	}
	return p
})

// Source has the policies that apply now, which may differ by workspace.
type Source interface {
	// In is like Set.Get.
	In(workspace, name string) (*Policy, error)
	// All returns those of every workspace.
	All() []*Policy
}

// In implements Source: a Set is the same for every workspace.
func (s Set) In(_, name string) (*Policy, error) { return s.Get(name) }

// Set holds policies by name. It is immutable; make one with NewSet.
type Set struct {
	byName map[string]*Policy
}

// NewSet returns the given policies, and a built-in Default if none has that name.
func NewSet(policies ...*Policy) Set {
	byName := map[string]*Policy{Default: builtIn()}
	for _, p := range policies {
		byName[p.Name] = p
	}
	return Set{byName}
}

// Get returns the named policy, or Default for "". Its error has the code
// domain.CodeUnknownPolicy.
func (s Set) Get(name string) (*Policy, error) {
	if p, ok := s.byName[cmp.Or(name, Default)]; ok {
		return p, nil
	}
	return nil, domain.Errorf(domain.CodeUnknownPolicy, "there is no policy %q; the policies are: %s",
		clip(name), strings.Join(slices.Sorted(maps.Keys(s.byName)), ", "))
}

// All returns the policies in order of name.
func (s Set) All() []*Policy {
	return slices.SortedFunc(maps.Values(s.byName), func(a, b *Policy) int { return cmp.Compare(a.Name, b.Name) })
}
