package dialect

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// shape is an event that held one piece of text. The next is likely to differ in
// nothing but a few values, and then its index is the same but for the offsets.
type shape struct {
	// serial tells it from the shapes before it.
	serial int
	data   []byte
	holes  []hole // in order
	// indexed is set while the document's nodes are those of data, moved to where
	// the holes are now.
	indexed bool
}

// hole is a value that changes from event to event.
type hole struct {
	sort holeSort
	// at is its place in the shape's data, now that in the index, and next that in
	// the event which is being fitted.
	at, now, next Span
}

type holeSort uint8

const (
	textHole holeSort = iota
	numberHole
	paddingHole
)

// maxShape bounds the copy that is kept.
const maxShape = 1 << 10

// describe gives a frame of one delta its shape, which is a new one unless it had the last.
func (d *document) describe(f *Frame) {
	s, text := &d.shape, f.Deltas[0].Span
	if !s.indexed && !d.learn(text) {
		return
	}
	for _, h := range s.holes {
		switch {
		case h.sort == numberHole:
			f.Number = h.now
		case h.sort == paddingHole:
			f.Padding = h.now
		case h.now == text:
			f.Shape = s.serial
		}
	}
}

// learn makes the document the shape, if it can be one.
func (d *document) learn(text Span) bool {
	if len(d.data) > maxShape || text.To <= text.From || d.data[text.From] != '"' {
		return false
	}
	s := &d.shape
	s.serial, s.data, s.holes = s.serial+1, append(s.data[:0], d.data...), s.holes[:0]
	add := func(sort holeSort, at Span) {
		if !slices.ContainsFunc(s.holes, func(h hole) bool { return h.sort == sort }) && sort.length(d.data[at.From:]) == at.To-at.From {
			s.holes = append(s.holes, hole{sort: sort, at: at, now: at})
		}
	}
	for i := 1; i < len(d.nodes); i = d.nodes[i].after {
		switch n := d.nodes[i]; {
		case n.from <= text.From && text.To <= n.to:
			add(textHole, text)
		case string(n.key) == "sequence_number":
			add(numberHole, Span{n.from, n.to})
		case string(n.key) == "obfuscation" || string(n.key) == "p":
			add(paddingHole, Span{n.from, n.to})
		}
	}
	return true
}

// fits reports whether data has the shape, and finds its holes.
func (s *shape) fits(data []byte) bool {
	theirs, ours := 0, 0
	for i := range s.holes {
		h := &s.holes[i]
		if !bytes.HasPrefix(data[theirs:], s.data[ours:h.at.From]) {
			return false
		}
		theirs += h.at.From - ours
		if h.next = (Span{theirs, theirs + h.sort.length(data[theirs:])}); h.next.To == theirs {
			return false
		}
		theirs, ours = h.next.To, h.at.To
	}
	return len(s.holes) > 0 && bytes.Equal(data[theirs:], s.data[ours:])
}

// reuse indexes data if it has the shape, and reports whether it has.
func (d *document) reuse(data []byte) bool {
	s := &d.shape
	if !s.fits(data) {
		s.indexed = false
		return false
	}
	// The names in the index must point into the copy, which stays as it is.
	if !s.indexed {
		if _, err := d.scan(s.data); err != nil {
			return false
		}
		for i := range s.holes {
			s.holes[i].now = s.holes[i].at
		}
	}
	// From the last hole on, so that each still ends where the index has it.
	for i := len(s.holes) - 1; i >= 0; i-- {
		h := &s.holes[i]
		if longer := h.next.To - h.next.From - (h.now.To - h.now.From); longer != 0 {
			d.shift(h.now.To, longer)
		}
		h.now = h.next
	}
	d.data, d.misfit, s.indexed = data, "", true
	return true
}

// shift moves the offsets from one on.
func (d *document) shift(from, by int) {
	for i := range d.nodes {
		n := &d.nodes[i]
		if n.from >= from {
			n.from += by
		}
		if n.to >= from {
			n.to += by
		}
	}
}

// length is that of the value of this sort with which data begins, or else 0.
func (sort holeSort) length(data []byte) int {
	if sort == numberHole {
		if bytes.HasPrefix(data, []byte("0")) {
			return 1
		}
		return len(data) - len(bytes.TrimLeft(data, "0123456789"))
	}
	if !bytes.HasPrefix(data, []byte(`"`)) {
		return 0
	}
	plain := true
	for i := 1; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"' && (plain || jsontext.Value(data[:i+1]).IsValid(lenient...)):
			return i + 1
		case c == '"' || c < ' ':
			return 0
		case c == '\\':
			plain, i = false, i+1
		}
	}
	return 0
}
