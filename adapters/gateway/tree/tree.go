// Package tree edits JSON in place. Whatever is not edited is written back byte
// for byte, with its order, its spacing and every digit.
//
// A nil *Node stands for a value that is absent, and every method accepts it.
package tree

import (
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain/event"
)

// Node is one JSON value.
type Node struct {
	// Key is its name, if it is a field.
	Key string
	// From is where it began in the text that was parsed.
	From int
	// Mark is for the caller's use.
	Mark bool

	edited bool
	raw    string
	kids   []*Node
	parent *Node
}

// Kind is the value's first byte, and 0 for one that is absent or null.
func (n *Node) Kind() byte {
	if n == nil || n.raw[0] == 'n' {
		return 0
	}
	return n.raw[0]
}

// Edited reports whether n or anything inside it has changed.
func (n *Node) Edited() bool { return n != nil && n.edited }

// Parent returns the object or array that holds n.
func (n *Node) Parent() *Node {
	if n == nil {
		return nil
	}
	return n.parent
}

// Kids returns the fields or the elements. The slice does not follow later edits.
func (n *Node) Kids() []*Node {
	if n == nil {
		return nil
	}
	return n.kids
}

// Get follows a path of field names.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		i := slices.IndexFunc(n.Kids(), func(kid *Node) bool { return kid.Key == key })
		if i < 0 {
			return nil
		}
		n = n.kids[i]
	}
	return n
}

// Walk visits n and, wherever visit returns true, what is inside.
func (n *Node) Walk(visit func(*Node) bool) {
	if n != nil && visit(n) {
		for _, kid := range n.kids {
			kid.Walk(visit)
		}
	}
}

// Each yields the values that a path of field names leads to, passing through
// arrays on the way and at the end.
func (n *Node) Each(path ...string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.each(path, yield) }
}

func (n *Node) each(path []string, yield func(*Node) bool) bool {
	switch {
	case n.Kind() == 0:
		return true
	case n.Kind() == '[':
		return !slices.ContainsFunc(n.kids, func(kid *Node) bool { return !kid.each(path, yield) })
	case len(path) == 0:
		return yield(n)
	}
	return n.Get(path[0]).each(path[1:], yield)
}

// Text returns a string's text, and "" for any other value.
func (n *Node) Text() string {
	if n.Kind() != '"' {
		return ""
	}
	return unquote(n.raw)
}

// Int returns a whole number, quoted or not, and 0 for any other value.
func (n *Node) Int() int64 {
	if n == nil {
		return 0
	}
	digits := n.raw
	if n.Kind() == '"' {
		digits = n.Text()
	}
	i, _ := strconv.ParseInt(digits, 10, 64)
	return i
}

func unquote(quoted string) string {
	for i := range len(quoted) {
		if quoted[i] == '\\' {
			return event.Unquote([]byte(quoted))
		}
	}
	return quoted[1 : len(quoted)-1]
}

func (n *Node) touch() {
	for ; n != nil && !n.edited; n = n.parent {
		n.edited = true
	}
}

// SetJSON replaces the value with valid JSON, which gets no nodes of its own.
func (n *Node) SetJSON(raw string) {
	if n != nil && (n.edited || n.raw != raw) {
		n.raw, n.kids, n.edited = raw, nil, false
		n.parent.touch()
	}
}

// SetText makes the value a string, unless it is that string already.
func (n *Node) SetText(text string) {
	if n != nil && (n.Kind() != '"' || n.Text() != text) {
		n.SetJSON(Quote(text))
	}
}

// SetInt makes the value a number.
func (n *Node) SetInt(i int64) { n.SetJSON(strconv.FormatInt(i, 10)) }

// Rename gives a field another name.
func (n *Node) Rename(key string) {
	if n != nil && n.Key != key {
		n.Key = key
		n.parent.touch()
	}
}

// Put sets a field of an object to valid JSON.
func (n *Node) Put(key, raw string) {
	if kid := n.Get(key); kid != nil {
		kid.SetJSON(raw)
	} else if n.Kind() == '{' {
		n.kids = append(slices.Clip(n.kids), &Node{Key: key, From: -1, raw: raw, parent: n})
		n.touch()
	}
}

// Drop removes the kids for which unwanted is true.
func (n *Node) Drop(unwanted func(*Node) bool) {
	first := slices.IndexFunc(n.Kids(), unwanted)
	if first >= 0 {
		n.kids = slices.Concat(n.kids[:first], slices.DeleteFunc(slices.Clone(n.kids[first+1:]), unwanted))
		n.touch()
	}
}

// Delete removes fields.
func (n *Node) Delete(keys ...string) {
	n.Drop(func(kid *Node) bool { return slices.Contains(keys, kid.Key) })
}

// Clone returns a copy that has no parent.
func (n *Node) Clone() *Node {
	if n == nil {
		return nil
	}
	clone := *n
	clone.parent, clone.kids = nil, make([]*Node, len(n.kids))
	for i, kid := range n.kids {
		clone.kids[i] = kid.Clone()
		clone.kids[i].parent = &clone
	}
	return &clone
}

// String returns the JSON.
func (n *Node) String() string {
	if n != nil && !n.edited {
		return n.raw
	}
	return string(n.Append(nil))
}

// Append appends the JSON to out.
func (n *Node) Append(out []byte) []byte {
	if n == nil {
		return append(out, "null"...)
	} else if !n.edited {
		return append(out, n.raw...)
	}
	out = append(out, n.raw[0])
	for i, kid := range n.kids {
		if i > 0 {
			out = append(out, ',')
		}
		if n.raw[0] == '{' {
			out = append(AppendQuote(out, kid.Key), ':')
		}
		out = kid.Append(out)
	}
	return append(out, n.raw[len(n.raw)-1])
}

// Quote returns text as a JSON string.
func Quote(text string) string { return string(AppendQuote(nil, text)) }

// AppendQuote appends text as a JSON string. A stray byte becomes U+FFFD.
func AppendQuote[T ~string | ~[]byte](out []byte, text T) []byte {
	out, _ = jsontext.AppendQuote(out, text) // the error only reports such a byte
	return out
}
