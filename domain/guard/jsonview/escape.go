package jsonview

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain/guard/automaton"
)

const unicodeEscape = len(`\u0000`)

// stringByte takes a byte inside a string.
func (v *View) stringByte(c byte) {
	switch {
	case c == '\\' || len(v.wait) > 0:
		v.wait = append(v.wait, c)
		v.unescape()
	case c == '"':
		v.inString = false
		v.Text = append(v.Text, automaton.Break)
	default:
		v.Text = append(v.Text, c)
	}
}

// unescape decodes the escape that waits, if it is whole.
func (v *View) unescape() {
	r, size := escape(v.wait)
	if utf16.IsSurrogate(r) {
		low, more := escape(v.wait[size:])
		if more == 0 {
			return
		}
		if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
			size += more
		}
	}
	if size == 0 {
		return
	}
	v.Text = utf8.AppendRune(v.Text, r)
	v.shifts = append(v.shifts, shift{v.end(), v.shifts[len(v.shifts)-1].by + size - utf8.RuneLen(r)})

	var buffer [2 * unicodeEscape]byte
	rest := append(buffer[:0], v.wait[size:]...)
	v.wait = v.wait[:0]
	for _, c := range rest {
		v.stringByte(c)
	}
}

// escape returns the value and size of the escape that text begins with, or
// size 0 if it takes more text to tell. What is no escape stands for itself.
func escape(text []byte) (r rune, size int) {
	switch {
	case len(text) > 0 && text[0] != '\\':
		return rune(text[0]), 1
	case len(text) < 2:
		return 0, 0
	case text[1] != 'u':
		if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
		return '\\', 1
	case len(text) == 2:
		return 0, 0
	}
	code, err := strconv.ParseUint(string(text[2:min(len(text), unicodeEscape)]), 16, 16)
	switch {
	case err != nil:
		return '\\', 1
	case len(text) < unicodeEscape:
		return 0, 0
	default:
		return rune(code), unicodeEscape
	}
}
