package entity

import (
	"fmt"
	"regexp/syntax"
)

// maxRepeat is what *, + and {n,} mean in a pattern with a checksum.
const maxRepeat = 31

// WithLuhn returns an entity whose values match expr, are not part of a longer
// run of digits, and pass the Luhn check. Each extent of a match is tried, so the
// pattern's length is bounded first.
func WithLuhn(name, expr string) (Entity, error) {
	re, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return Entity{}, fmt.Errorf("invalid pattern: %w", err)
	}
	bound(re)
	return Entity{Name: name, Expr: re.String(), Every: true, Ahead: 1, Check: func(c Candidate) bool {
		cut := isDigit(at(c.Before, -1)) && isDigit(at(c.Text, 0)) || isDigit(at(c.Text, -1)) && isDigit(at(c.After, 0))
		return !cut && luhn(c.Text)
	}}, nil
}

func bound(re *syntax.Regexp) {
	switch {
	case re.Op == syntax.OpStar:
		re.Op, re.Min, re.Max = syntax.OpRepeat, 0, maxRepeat
	case re.Op == syntax.OpPlus:
		re.Op, re.Min, re.Max = syntax.OpRepeat, 1, maxRepeat
	case re.Op == syntax.OpRepeat && re.Max < 0:
		re.Max = re.Min + maxRepeat
	}
	for _, sub := range re.Sub {
		bound(sub)
	}
}
