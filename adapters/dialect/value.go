package dialect

import (
	"bytes"
	"iter"
	"strconv"

	"github.com/draftgate/draftgate/domain/event"
)

// value is a place in a document. The zero value stands for a field that is
// absent or null, and every method accepts it.
//
// To read a value as a type that it does not have could lose content, so get,
// each, text and index record that as the document's misfit.
type value struct {
	doc *document
	at  int
}

func (v value) exists() bool   { return v.doc != nil }
func (v value) isObject() bool { return v.kind() == '{' }
func (v value) isArray() bool  { return v.kind() == '[' }
func (v value) isString() bool { return v.kind() == '"' }
func (v value) isTrue() bool   { return v.kind() == 't' }

// kind returns the first byte of v.
func (v value) kind() byte {
	if v.doc == nil {
		return 0
	}
	return v.doc.data[v.doc.nodes[v.at].from]
}

func (v value) span() Span {
	if v.doc == nil {
		return Span{}
	}
	return Span{v.doc.nodes[v.at].from, v.doc.nodes[v.at].to}
}

// raw returns v as it was sent.
func (v value) raw() []byte {
	if v.doc == nil {
		return nil
	}
	at := v.span()
	return v.doc.data[at.From:at.To]
}

// expect reports whether v is of the given kind, which it must be if it exists.
func (v value) expect(kind byte) bool {
	if v.kind() == kind {
		return true
	}
	v.reject("has the wrong type for")
	return false
}

// reject records a misfit. Grammars reach only fields that they name, so the
// key is never content.
func (v value) reject(how string) {
	if v.doc != nil && v.doc.misfit == "" {
		v.doc.misfit = how + " the field " + string(v.doc.nodes[v.at].key)
	}
}

// get returns a field of an object.
func (v value) get(key string) value {
	if found := v.field(key); found.kind() != 'n' {
		return found
	}
	return value{}
}

// field is get for the rare field whose null means something.
func (v value) field(key string) (found value) {
	if !v.expect('{') {
		return found
	}
	nodes := v.doc.nodes
	for i, end := v.at+1, nodes[v.at].after; i < end; i = nodes[i].after {
		if string(nodes[i].key) != key {
			continue
		}
		next := value{v.doc, i}
		if found.exists() && !bytes.Equal(found.raw(), next.raw()) {
			next.reject("has two values for")
		}
		found = next
	}
	return found
}

// each yields the elements of an array, but for nulls.
func (v value) each() iter.Seq[value] {
	return func(yield func(value) bool) {
		if !v.expect('[') {
			return
		}
		nodes := v.doc.nodes
		for i := v.at + 1; i < nodes[v.at].after; i = nodes[i].after {
			if element := (value{v.doc, i}); element.kind() != 'n' && !yield(element) {
				return
			}
		}
	}
}

// objects yields v if it is an object, and its objects if it is an array, which
// is how Gemini sends a stream that was not asked for as SSE.
func (v value) objects() iter.Seq[value] {
	return func(yield func(value) bool) {
		if v.isObject() {
			yield(v)
		} else if v.isArray() {
			for element := range v.each() {
				if element.isObject() && !yield(element) {
					return
				}
			}
		}
	}
}

// or returns v, or other if v is absent or the empty string.
func (v value) or(other value) value {
	if !v.exists() || v.is("") {
		return other
	}
	return v
}

// text returns a string, which may begin or end inside a character.
func (v value) text() string {
	if !v.expect('"') {
		return ""
	}
	return event.Unquote(v.raw())
}

// tag returns the text of a string without copying it, and nil for other types.
func (v value) tag() []byte {
	if !v.isString() {
		return nil
	}
	return unquoted(v.raw())
}

// is reports whether v is the string s.
func (v value) is(s string) bool {
	if s == "" {
		return string(v.raw()) == `""`
	}
	return string(v.tag()) == s
}

// index returns a whole number, and 0 for one that is absent.
func (v value) index() int64 {
	if !v.exists() {
		return 0
	}
	n, err := strconv.ParseInt(string(bytes.Trim(v.raw(), `"`)), 10, 64)
	if err != nil {
		v.reject("has the wrong type for")
	}
	return n
}

// word returns a string or number that is short, printable and free of spaces,
// and so fit for records and logs. Anything else gives "".
func (v value) word(limit int) string {
	w := v.tag()
	if k := v.kind(); k >= '0' && k <= '9' {
		w = v.raw()
	}
	if len(w) > limit || bytes.ContainsFunc(w, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return ""
	}
	return string(w)
}

// tagOr returns the type that an event's JSON gives, or else the event's name.
func (v value) tagOr(name []byte) []byte {
	if v.isString() {
		return v.tag()
	}
	return name
}

// arguments returns a call's arguments, which most providers send in a string
// and some as JSON itself.
func (v value) arguments() string {
	if v.isString() {
		return v.text()
	}
	return string(v.raw())
}
