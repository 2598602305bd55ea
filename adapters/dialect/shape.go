package dialect

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// shape is an event that held one piece of text. The next is likely to differ in
// nothing but that string, and then its index is the same but for the offsets.
type shape struct {
	data []byte
	text Span
	// indexed is set while the document's nodes are those of data, with a string
	// that ends at end.
	indexed bool
	end     int
}

// maxShape bounds the copy that is kept.
const maxShape = 1 << 10

// learn notes that the string at text is what changes from event to event.
func (d *document) learn(text Span) {
	if s := &d.shape; !s.indexed && len(d.data) <= maxShape && text.To > text.From && d.data[text.From] == '"' {
		s.data, s.text = append(s.data[:0], d.data...), text
	}
}

// reuse indexes data if it has the shape, and reports whether it has.
func (d *document) reuse(data []byte) bool {
	s := &d.shape
	before, after := s.data[:s.text.From], s.data[s.text.To:]
	end := len(data) - len(after)
	if len(s.data) == 0 || end <= len(before) || !bytes.HasPrefix(data, before) || !bytes.HasSuffix(data, after) || !isString(data[len(before):end]) {
		s.indexed = false
		return false
	}
	// The names in the index must point into the copy, which stays as it is.
	if !s.indexed {
		if _, err := d.scan(s.data); err != nil {
			return false
		}
		s.indexed, s.end = true, s.text.To
	}
	for i := range d.nodes {
		n := &d.nodes[i]
		if n.from >= s.end {
			n.from += end - s.end
		}
		if n.to >= s.end {
			n.to += end - s.end
		}
	}
	d.data, d.misfit, s.end = data, "", end
	return true
}

// isString reports whether raw is one JSON string and nothing else.
func isString(raw []byte) bool {
	if len(raw) < len(`""`) || raw[0] != '"' || raw[len(raw)-1] != '"' {
		return false
	}
	special := slices.ContainsFunc(raw[1:len(raw)-1], func(c byte) bool { return c < ' ' || c == '"' || c == '\\' })
	return !special || jsontext.Value(raw).IsValid(lenient...)
}
