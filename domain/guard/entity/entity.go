// Package entity describes the kinds of personal data and secrets that a pii
// rule can find. An expression finds candidates by their shape; a check then
// looks at the checksum and at the words around them.
package entity

import (
	"slices"
	"sync"

	"github.com/draftgate/draftgate/domain/guard/automaton"
)

// Behind is how many bytes before a candidate its check is shown.
const Behind = 64

// Candidate is a match of an entity's expression with its surroundings, all
// folded. In JSON, U+FFFD stands for what lies between two strings. The strings
// are valid only during the check.
type Candidate struct{ Before, Text, After string }

// Entity is one kind of value.
type Entity struct {
	Name string
	// Expr, Every and Token are as in automaton.Pattern. With Every, a value is
	// found even inside a longer candidate that fails the check.
	Expr         string
	Every, Token bool
	// Check, if set, has the last word on a candidate.
	Check func(Candidate) bool
	// Ahead is how many characters Check needs after the candidate. It gets any
	// only with Every.
	Ahead int
}

var builtin = slices.Concat([]Entity{
	email, phone, creditCard, ssn, iban, ip, macAddress, bitcoinAddress, jpMyNumber, krRRN, cnResidentID,
}, secrets)

// Names lists the built-in entities.
func Names() []string { return names(builtin) }

// Secrets lists those that are keys and tokens.
func Secrets() []string { return names(secrets) }

func names(entities []Entity) []string {
	list := make([]string, len(entities))
	for i, e := range entities {
		list[i] = e.Name
	}
	return list
}

// patterns holds each entity's pattern, compiled when it is first asked for.
var patterns = func() []func() automaton.Pattern {
	list := make([]func() automaton.Pattern, len(builtin))
	for i, e := range builtin {
		list[i] = sync.OnceValue(func() automaton.Pattern {
			prog, err := automaton.Compile(e.Expr)
			if err != nil {
				panic("entity " + e.Name + ": " + err.Error())
			}
			return automaton.Pattern{Prog: prog, Every: e.Every, Token: e.Token}
		})
	}
	return list
}()

// Lookup returns a built-in entity and its pattern.
func Lookup(name string) (Entity, automaton.Pattern, bool) {
	i := slices.IndexFunc(builtin, func(e Entity) bool { return e.Name == name })
	if i < 0 {
		return Entity{}, automaton.Pattern{}, false
	}
	return builtin[i], patterns[i](), true
}
