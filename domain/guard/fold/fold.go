// Package fold reads text as a person sees it: invisible characters are left
// out, and the variants of a digit, letter, space or hyphen become the plain one.
package fold

import (
	"bytes"
	"unicode/utf8"
)

// Invisible is what Rune makes of a character that is left out.
const Invisible rune = -2

// Range maps Lo to To and the characters after it to those after To, or all of
// them to Invisible.
type Range struct{ Lo, Hi, To rune }

// Ranges lists, in order, every character that folding changes.
var Ranges = []Range{
	{0x00A0, 0x00A0, ' '},
	{0x00AD, 0x00AD, Invisible}, // soft hyphen
	{0x034F, 0x034F, Invisible}, // grapheme joiner
	{0x061C, 0x061C, Invisible}, // Arabic letter mark
	{0x0660, 0x0669, '0'},       // Arabic-Indic
	{0x06F0, 0x06F9, '0'},       // Persian
	{0x0966, 0x096F, '0'},       // Devanagari
	{0x180E, 0x180E, Invisible},
	{0x2002, 0x2002, ' '},
	{0x2003, 0x2003, ' '},
	{0x2007, 0x2007, ' '},
	{0x2008, 0x2008, ' '},
	{0x2009, 0x2009, ' '},
	{0x200A, 0x200A, ' '},
	{0x200B, 0x200F, Invisible}, // zero-width space, joiners, direction marks
	{0x2010, 0x2010, '-'},
	{0x2011, 0x2011, '-'},
	{0x2012, 0x2012, '-'},
	{0x2013, 0x2013, '-'},
	{0x2019, 0x2019, '\''},
	{0x202A, 0x202E, Invisible}, // direction overrides
	{0x202F, 0x202F, ' '},
	{0x205F, 0x205F, ' '},
	{0x2060, 0x206F, Invisible}, // word joiner, invisible operators, isolates
	{0x2212, 0x2212, '-'},
	{0x3000, 0x3000, ' '},
	{0xFE00, 0xFE0F, Invisible},   // variation selectors
	{0xFEFF, 0xFEFF, Invisible},   // byte-order mark
	{0xFF01, 0xFF5E, '!'},         // full-width ASCII
	{0xE0000, 0xE01EF, Invisible}, // tags, more variation selectors
}

// Rune returns the plain form of r, or Invisible.
func Rune(r rune) rune {
	for _, g := range Ranges {
		switch {
		case r < g.Lo:
			return r
		case r > g.Hi:
		case g.To == Invisible:
			return Invisible
		default:
			return g.To + r - g.Lo
		}
	}
	return r
}

// Append adds the folded text to dst. A byte that is not UTF-8 becomes U+FFFD.
func Append(dst, text []byte) []byte {
	for len(text) > 0 {
		if text[0] < utf8.RuneSelf {
			dst, text = append(dst, text[0]), text[1:]
			continue
		}
		r, size := utf8.DecodeRune(text)
		if r = Rune(r); r != Invisible {
			dst = utf8.AppendRune(dst, r)
		}
		text = text[size:]
	}
	return dst
}

// TrimRight cuts the invisible characters off the end of text.
func TrimRight(text []byte) []byte {
	return bytes.TrimRightFunc(text, func(r rune) bool { return Rune(r) == Invisible })
}

// Letters lists, as pairs of bounds, the characters that make up a token:
// digits and Latin letters. An underscore does not, because Markdown puts it
// around values; nor do scripts that are written without spaces.
var Letters = []rune{'0', '9', 'A', 'Z', 'a', 'z', 'À', 'Ö', 'Ø', 'ö', 'ø', 'ɏ'}

// IsLetter reports whether r is one of Letters.
func IsLetter(r rune) bool {
	for i := 0; i < len(Letters) && r >= Letters[i]; i += 2 {
		if r <= Letters[i+1] {
			return true
		}
	}
	return false
}
