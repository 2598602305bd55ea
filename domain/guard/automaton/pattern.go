// Package automaton matches many regular expressions against a text that
// arrives in pieces. It reads each character once, and can say at any point
// where the earliest match that is still possible would begin.
//
// It is a DFA, built lazily from the programs of regexp/syntax. A state lists
// the live threads in order of priority and groups them by where they began.
// The offsets themselves are kept by the Scanner, so states do not depend on
// the position and every scanner of a Machine shares them.
package automaton

import (
	"errors"
	"regexp/syntax"
)

// Break is a byte that UTF-8 never uses. It ends one text and begins another.
const Break = 0xFF

// Lane sorts patterns into two sets whose progress is reported apart.
type Lane uint8

// The lanes.
const (
	Holding  Lane = iota // text has to wait for these patterns
	Watching             // it need not wait for these
	lanes
)

// Pattern is an expression and the way to look for it.
type Pattern struct {
	Prog *syntax.Prog
	Lane Lane
	// Every reports each span that the expression matches, overlapping or not.
	// The expression must be of bounded length. Without it, the hits that stand
	// are those of regexp's FindAll.
	Every bool
	// Token refuses a match that has a digit or a Latin letter on either side.
	Token bool
	// Raw reads the text as written, and not as package fold does.
	Raw bool
}

// Compile turns an RE2 expression into a program.
func Compile(expr string) (*syntax.Prog, error) {
	re, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	prog, err := syntax.Compile(re.Simplify())
	if err != nil {
		return nil, err
	}
	if matchesEmpty(prog, uint32(prog.Start), make([]bool, len(prog.Inst))) {
		return nil, errors.New("it matches the empty string")
	}
	return prog, nil
}

// matchesEmpty takes every assertion as true, so it also finds the likes of \b,
// which match nothing in an empty text and the empty string in others.
func matchesEmpty(prog *syntax.Prog, pc uint32, seen []bool) bool {
	if seen[pc] {
		return false
	}
	seen[pc] = true
	switch inst := &prog.Inst[pc]; inst.Op {
	case syntax.InstMatch:
		return true
	case syntax.InstAlt, syntax.InstAltMatch:
		return matchesEmpty(prog, inst.Out, seen) || matchesEmpty(prog, inst.Arg, seen)
	case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
		return matchesEmpty(prog, inst.Out, seen)
	default:
		return false
	}
}
