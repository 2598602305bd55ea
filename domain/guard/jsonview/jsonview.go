// Package jsonview turns JSON that arrives in pieces into the text that rules
// should see, and maps offsets in that text back to the JSON.
//
// Strings are decoded and numbers stay as they are; every other byte becomes an
// automaton.Break. From the point where the input stops being JSON, it is passed
// on unchanged. No library decodes a string before its closing quote has come.
package jsonview

import (
	"math"
	"sort"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain/guard/automaton"
)

// maxPadding bounds the brackets and white space that wait for a value.
const maxPadding = 64

// expectation is what the grammar allows next.
type expectation uint8

const (
	aValue expectation = iota
	aKey
	aColon
	aComma
)

// View is the decoded form of one JSON text.
type View struct {
	// Text is the view from offset Base on.
	Text []byte
	Base int

	// wait is input whose meaning depends on what follows: an escape, or
	// punctuation and a bare value that may yet turn out to be prose.
	wait     []byte
	bare     span // the number or literal in wait
	open     []byte
	expect   expectation
	inString bool
	plainAt  int // where the input stopped being JSON

	shifts  []shift
	numbers []span
}

type span struct{ start, end int }

// shift says that from an offset of the view on, the input is ahead by so much.
type shift struct{ from, by int }

// New returns the view of an empty text.
func New() *View { return &View{plainAt: math.MaxInt, shifts: []shift{{}}} }

// Write adds whole characters of input.
func (v *View) Write(input []byte) {
	for i, c := range input {
		switch {
		case v.plainAt != math.MaxInt:
			v.Text = append(v.Text, input[i:]...)
			return
		case v.inString:
			v.stringByte(c)
		case !v.structure(c):
			v.giveUp()
			v.Text = append(v.Text, c)
		}
	}
}

// Close adds what was waiting for more input.
func (v *View) Close() {
	if v.inString || len(v.open) > 0 || !v.flush() {
		v.giveUp()
	}
}

func (v *View) end() int { return v.Base + len(v.Text) }

func (v *View) giveUp() {
	if !v.inString {
		v.plainAt = min(v.plainAt, v.end())
	}
	v.Text = append(v.Text, v.wait...)
	v.wait, v.bare = nil, span{}
}

// structure takes a byte outside strings, and reports whether JSON allows it.
func (v *View) structure(c byte) bool {
	var inside byte
	if len(v.open) > 0 {
		inside = v.open[len(v.open)-1]
	}
	switch {
	case c == ' ' || c == '\n' || c == '\r' || c == '\t':
		return v.pad(c)
	case c == '[' && v.expect == aValue:
		v.open = append(v.open, ']')
		return v.pad(c)
	case c == '{' && v.expect == aValue:
		v.open, v.expect = append(v.open, '}'), aKey
		return v.pad(c)
	case c == '"' && v.expect == aKey:
		v.inString, v.expect = true, aColon
	case c == '"' && v.expect == aValue:
		v.inString, v.expect = true, aComma
	case c == ':' && v.expect == aColon, c == ',' && v.expect == aComma && inside == ']':
		v.expect = aValue
	case c == ',' && v.expect == aComma && inside == '}':
		v.expect = aKey
	case c == inside && inside != 0:
		v.open, v.expect = v.open[:len(v.open)-1], aComma
	default:
		return v.bareByte(c)
	}
	if !v.flush() {
		return false
	}
	v.Text = append(v.Text, automaton.Break)
	return true
}

func (v *View) pad(c byte) bool {
	if len(v.wait)-v.bare.end >= maxPadding && !v.flush() {
		return false
	}
	v.wait = append(v.wait, c)
	return true
}

func (v *View) bareByte(c byte) bool {
	switch {
	case v.expect == aValue && strings.IndexByte("-0123456789tfn", c) >= 0:
		v.bare.start, v.expect = len(v.wait), aComma
	case v.bare.end == 0 || v.bare.end != len(v.wait) || strings.IndexByte("+-.0123456789Eaelrsu", c) < 0:
		return false
	}
	v.wait = append(v.wait, c)
	v.bare.end = len(v.wait)
	return true
}

// flush moves what waits into the view, unless its bare value is not JSON.
func (v *View) flush() bool {
	bare := jsontext.Value(v.wait[v.bare.start:v.bare.end])
	if len(bare) > 0 && !bare.IsValid() {
		return false
	}
	at := v.end()
	for range v.wait {
		v.Text = append(v.Text, automaton.Break)
	}
	if bare.Kind() == '0' {
		copy(v.Text[at-v.Base+v.bare.start:], bare)
		v.numbers = append(v.numbers, span{at + v.bare.start, at + v.bare.end})
	}
	v.wait, v.bare = v.wait[:0], span{}
	return true
}

// Offset maps an offset of the view to the input.
func (v *View) Offset(at int) int { return at + v.shifts[v.shiftAt(at)].by }

func (v *View) shiftAt(at int) int {
	return sort.Search(len(v.shifts), func(i int) bool { return v.shifts[i].from > at }) - 1
}

func (v *View) numberAfter(at int) int {
	return sort.Search(len(v.numbers), func(i int) bool { return v.numbers[i].end > at })
}

// Replace says how to put text in the place of a span so that the JSON stays
// valid: escaped in a string, and as a string in the place of a whole number.
func (v *View) Replace(start, end int, text []byte) (from, to int, with []byte) {
	if start >= v.plainAt {
		return start, end, text
	}
	quoted, _ := jsontext.AppendQuote(nil, text) // it replaces what is not UTF-8
	if i := v.numberAfter(start); i < len(v.numbers) && v.numbers[i].start <= start {
		return v.numbers[i].start, v.numbers[i].end, quoted
	}
	return start, end, quoted[1 : len(quoted)-1]
}

// Forget drops the view before an offset.
func (v *View) Forget(before int) {
	v.Text = append(v.Text[:0], v.Text[before-v.Base:]...)
	v.Base = before
	v.shifts = append(v.shifts[:0], v.shifts[v.shiftAt(before):]...)
	v.numbers = append(v.numbers[:0], v.numbers[v.numberAfter(before):]...)
}
