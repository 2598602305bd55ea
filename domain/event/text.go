package event

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Unquote decodes a well-formed JSON string, quotes included, that may begin or
// end inside a character. A JSON library would turn each half into U+FFFD. Here
// stray bytes stay as they are, and half a surrogate pair becomes the three
// bytes that UTF-8 would give it, for a Joiner to complete.
func Unquote(quoted []byte) string {
	s := quoted[1 : len(quoted)-1]
	i := bytes.IndexByte(s, '\\')
	if i < 0 {
		return string(s)
	}
	out := make([]byte, 0, len(s))
	for ; i >= 0; i = bytes.IndexByte(s, '\\') {
		out = append(out, s[:i]...)
		if s[i+1] != 'u' {
			out = append(out, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, s[i+1])])
			s = s[i+2:]
			continue
		}
		unit, _ := strconv.ParseUint(string(s[i+2:i+6]), 16, 16)
		out = appendUnit(out, rune(unit))
		s = s[i+6:]
	}
	return string(append(out, s...))
}

// appendUnit appends a UTF-16 code unit, completing a pair if it can.
func appendUnit(out []byte, r rune) []byte {
	if !utf16.IsSurrogate(r) {
		return utf8.AppendRune(out, r)
	}
	if n := len(out) - halfLen; n >= 0 {
		if whole := utf16.DecodeRune(half(string(out[n:])), r); whole != utf8.RuneError {
			return utf8.AppendRune(out[:n], whole)
		}
	}
	return append(out, 0xED, byte(0x80|r>>6&0x3F), byte(0x80|r&0x3F))
}

const halfLen = 3

// half returns the half of a surrogate pair with which s begins, or 0.
func half(s string) rune {
	if len(s) < halfLen || s[0] != 0xED || s[1]&0xE0 != 0xA0 {
		return 0
	}
	return 0xD000 | rune(s[1]&0x3F)<<6 | rune(s[2]&0x3F)
}

// Joiner makes whole characters of text that is cut anywhere. The zero value is
// ready to use.
type Joiner struct {
	tail string
}

// Join takes the next piece and returns what is whole so far. The result is
// valid UTF-8 unless the joined input is not.
func (j *Joiner) Join(s string) string {
	if j.tail != "" {
		if r := utf16.DecodeRune(half(j.tail), half(s)); r != utf8.RuneError {
			s = string(r) + s[halfLen:]
		} else {
			s = j.tail + s
		}
	}
	n := len(s) - unfinished(s)
	j.tail = strings.Clone(s[n:])
	return s[:n]
}

// Tail returns the start of a character whose end has not arrived.
func (j *Joiner) Tail() string { return j.tail }

// unfinished counts the bytes at the end of s that more input may complete.
func unfinished(s string) int {
	for n := 1; n <= min(halfLen, len(s)); n++ {
		if end := s[len(s)-n:]; utf8.RuneStart(end[0]) {
			if r := half(end); !utf8.FullRuneInString(end) || r != 0 && r < 0xDC00 {
				return n
			}
			break
		}
	}
	return 0
}
