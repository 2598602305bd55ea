package entity

import (
	"bytes"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain/guard/fold"
)

const (
	decimal = "0123456789"
	hex     = decimal + "abcdefABCDEF"
)

type wordSet map[string]bool

func words(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// has looks a word up in any case.
func (set wordSet) has(word string) bool {
	var buffer [Behind]byte
	return set[string(appendLower(buffer[:0], word))]
}

func appendLower(dst []byte, text string) []byte {
	for _, r := range text {
		dst = utf8.AppendRune(dst, unicode.ToLower(r))
	}
	return dst
}

// fillers may stand between a label and its value.
var fillers = words(`number numbers num no nr is was are s my our your his her their the this a new or and ist est es è é`)

// otherLabels announce a number that is no personal data.
var otherLabels = words(`id ids uuid order invoice ticket tracking serial sku isbn issn ean upc imei doi ref reference
	part model item version build commit hash seed timestamp transaction txn trace case patent product code barcode gtin`)

// abbreviations are labels whose full stop ends no sentence.
var abbreviations = words(`ref ver v rev`)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// at returns the byte at an index, counted from the end if negative, or 0.
func at(text string, i int) byte {
	if i < 0 {
		i += len(text)
	}
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

func among(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func countDigits(text string) (n int) {
	for _, c := range []byte(text) {
		if isDigit(c) {
			n++
		}
	}
	return n
}

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
}

// wordsBefore yields the words before the candidate, the nearest first.
// It splits camelCase and snake_case, so that a field's name is a label.
func (c Candidate) wordsBefore() iter.Seq[string] {
	return func(yield func(string) bool) {
		rest := c.Before
		for {
			rest = strings.TrimRightFunc(rest, func(r rune) bool { return !unicode.IsLetter(r) })
			start := len(rest)
			for start > 0 {
				r, size := utf8.DecodeLastRuneInString(rest[:start])
				if !unicode.IsLetter(r) {
					break
				}
				start -= size
				if before, _ := utf8.DecodeLastRuneInString(rest[:start]); unicode.IsUpper(r) && unicode.IsLower(before) {
					break
				}
			}
			if rest == "" || !yield(rest[start:]) {
				return
			}
			rest = rest[:start]
		}
	}
}

// label returns the nearest word before the candidate that is no filler.
func (c Candidate) label() string {
	for word := range c.wordsBefore() {
		if !fillers.has(word) {
			return word
		}
	}
	return ""
}

// announcedBy reports whether the label is in the set, and in the candidate's own
// clause. It serves the labels that excuse a value, where a mistake is a leak.
func (c Candidate) announcedBy(set wordSet) bool {
	label := c.label()
	if !set.has(label) {
		return false
	}
	gap := c.Before[strings.LastIndex(c.Before, label)+len(label):]
	endsSentence := strings.HasPrefix(gap, ". ") && !abbreviations.has(label) || strings.ContainsAny(gap, "!?;\n")
	// After a comma, only a list goes on: "order 1234, 5678".
	return !endsSentence && at(gap, 0) != ','
}

// isOther reports whether the candidate is announced as an order, an id or the like.
func (c Candidate) isOther() bool { return c.announcedBy(otherLabels) }

// near reports whether one of the last n words before the candidate is in the set.
func (c Candidate) near(n int, set wordSet) bool {
	for word := range c.wordsBefore() {
		if n--; set.has(word) || n == 0 {
			return set.has(word)
		}
	}
	return false
}

// mentions reports whether the text before the candidate has one of the terms,
// in any case. It serves phrases, and scripts that do not mark words.
func (c Candidate) mentions(terms ...string) bool {
	var buffer [3 * Behind]byte
	before := appendLower(buffer[:0], c.Before)
	for _, term := range terms {
		if bytes.Contains(before, []byte(term)) {
			return true
		}
	}
	return false
}

// continuesLeft reports whether one of the joiners ties the candidate to a
// number before it, as in a decimal, a version or a UUID.
func (c Candidate) continuesLeft(joiners string) bool {
	if !among(at(c.Before, -1), joiners) {
		return false
	}
	rest := c.Before[:len(c.Before)-1]
	token := rest[len(strings.TrimRightFunc(rest, fold.IsLetter)):]
	return isDigit(at(token, -1)) || len(token) >= 4 && strings.Trim(token, hex) == ""
}

// continuesRight reports whether one of the joiners ties it to a number after it.
func (c Candidate) continuesRight(joiners string) bool {
	return among(at(c.After, 0), joiners) && isDigit(at(c.After, 1))
}

// standsAlone reports whether the candidate is no part of a longer number.
func (c Candidate) standsAlone() bool { return !c.continuesLeft(".-") && !c.continuesRight(".-") }

// isAmount reports whether a currency sign or a percent sign goes with it.
func (c Candidate) isAmount() bool {
	before, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(c.Before, " "))
	after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(c.After, " "))
	return unicode.Is(unicode.Sc, before) || after == '€' || at(c.After, 0) == '%' && !isDigit(at(c.After, 1))
}
