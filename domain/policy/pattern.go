package policy

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxPatternBytes = 8 << 10
	// instructionsPerPart weighs a compiled pattern against a schema's parts.
	instructionsPerPart = 32
	// A class such as \pL is three bytes to write and a table of kilobytes to parse.
	partsPerClass = 8
	stepsPerClass = 64
)

// pattern is a schema's regular expression, matched in linear time.
//
// Schemas are written for JavaScript, and RE2 has no lookahead. But the usual
// one, which Zod and Pydantic emit, stands right after ^, where it is simply one
// more pattern that the text must match, or must not.
type pattern struct {
	source string
	terms  []term
	size   int // about the number of instructions
}

type term struct {
	want bool
	// compiled is put off until the size has been found bearable.
	compiled func() *regexp.Regexp
}

// escapes finds JavaScript's \uXXXX, and steps over an escaped backslash.
var escapes = regexp.MustCompile(`(\\\\)|\\u([[:xdigit:]]{4})`)

func compilePattern(source string) (jsonschema.Regexp, error) {
	if len(source) > maxPatternBytes {
		return nil, fmt.Errorf("a pattern may have %d bytes", maxPatternBytes)
	}
	if p, err := compileLinear(source); err == nil {
		return p, nil
	}
	return compileBacktracker(source)
}

func compileLinear(source string) (*pattern, error) {
	p := &pattern{source: source}
	rest := escapes.ReplaceAllStringFunc(source, func(escape string) string {
		if hex, ok := strings.CutPrefix(escape, `\u`); ok {
			return `\x{` + hex + `}`
		}
		return escape
	})
	// After "^(?=a)b|c" the lookahead would bind only one branch.
	for (strings.HasPrefix(rest, "^(?=") || strings.HasPrefix(rest, "^(?!")) && indexOutside(rest, '|') < 0 {
		end := indexOutside(rest[4:], ')')
		if end < 0 {
			break
		}
		if err := p.add("^(?:"+rest[4:4+end]+")", rest[3] == '='); err != nil {
			return nil, err
		}
		rest = "^" + rest[5+end:]
	}
	return p, p.add(rest, true)
}

func (p *pattern) add(expr string, want bool) error {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return err
	}
	p.size += instructions(tree)
	p.terms = append(p.terms, term{want, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })})
	return nil
}

func (p *pattern) String() string { return p.source }

func (p *pattern) MatchString(s string) bool {
	for _, t := range p.terms {
		if t.compiled().MatchString(s) != t.want {
			return false
		}
	}
	return true
}

// indexOutside finds the first c that is in no escape, class or group.
func indexOutside(expr string, c byte) int {
	depth, inClass := 0, false
	for i := 0; i < len(expr); i++ {
		switch b := expr[i]; {
		case b == '\\':
			i++
		case inClass || b == '[':
			inClass = b != ']'
		case b == c && depth == 0:
			return i
		case b == '(':
			depth++
		case b == ')':
			depth--
		}
	}
	return -1
}

func instructions(tree *syntax.Regexp) int {
	n := 1
	if tree.Op == syntax.OpLiteral {
		n = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		n += instructions(sub)
	}
	return n * max(1, tree.Min, tree.Max)
}

func unicodeClasses(expr string) int { return strings.Count(expr, `\p`) + strings.Count(expr, `\P`) }

func patternSize(re jsonschema.Regexp) int {
	switch p := re.(type) {
	case *pattern:
		return p.size
	case *backtracker:
		return instructionsPerByte * len(p.String())
	}
	return 0
}
