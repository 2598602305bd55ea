// Package sse reads server-sent events as model providers send them, one at a
// time and as soon as each has arrived.
//
// It departs from the standard wherever that would hide how a body ended: a
// last event that no blank line closes is returned and marked, and JSON that
// stands outside any field, such as an error or a whole response, is an event.
package sse

import (
	"bytes"
	"errors"
	"io"
)

// ErrTooLarge reports an event past the reader's limit.
var ErrTooLarge = errors.New("the event is too large")

// Event is one event. Its bytes are valid until the next call of Next.
type Event struct {
	// Raw holds the event's lines as sent, without the blank line after them.
	Raw []byte
	// Name is the value of the event field.
	Name []byte
	// Data holds the values of the data fields, joined by line feeds.
	Data []byte
	// Bare marks JSON that was sent outside any field. Data is all of it.
	Bare bool
	// Unclosed marks a last event that the end of the body may have cut short.
	Unclosed bool
}

// Reader reads events in time linear in the input, however that is cut.
type Reader struct {
	lines
	joined []byte // the Data of an event that has several data fields
}

// NewReader returns a reader of events that are at most limit bytes long.
func NewReader(body io.Reader, limit int) *Reader {
	return &Reader{lines: lines{src: body, limit: limit}}
}

// Next returns the next event, passing over comments and blank lines. After the
// last it returns the body's own error, which is io.EOF at a clean end, or
// ErrTooLarge.
func (r *Reader) Next() (Event, error) {
	var name, data span
	size, dataFields := 0, 0
	r.release()
	if cap(r.joined) > keepBuffer {
		r.joined = nil
	}
	for {
		at, ended, err := r.line()
		if err != nil {
			return Event{}, err
		}
		line := r.bytes(at)
		switch first := firstVisible(line); {
		case first == '{' || first == '[':
			if size == 0 {
				return r.bare(at, ended)
			}
			r.unread(at)
			ended = true
		case size == 0 && (first == 0 || line[0] == ':'):
			if !ended {
				return Event{}, r.err
			}
			r.release()
			continue
		case first != 0:
			size = at.to
			switch field, value := split(line, at); string(field) {
			case "event":
				name = value
			case "data":
				if dataFields++; dataFields == 2 {
					r.joined = append(r.joined[:0], r.bytes(data)...)
				}
				if data = value; dataFields > 1 {
					r.joined = append(append(r.joined, '\n'), r.bytes(data)...)
				}
			}
			if ended {
				continue
			}
		}
		e := Event{Raw: r.bytes(span{0, size}), Name: r.bytes(name), Data: r.bytes(data), Unclosed: !ended}
		if dataFields > 1 {
			e.Data = r.joined
		}
		return e, nil
	}
}

// bare reads from the line at up to the one on which its brackets close.
func (r *Reader) bare(at span, ended bool) (Event, error) {
	depth := nesting(r.bytes(at))
	for depth > 0 && ended {
		var err error
		if at, ended, err = r.line(); err != nil {
			return Event{}, err
		}
		depth += nesting(r.bytes(at))
	}
	raw := r.bytes(span{0, at.to})
	return Event{Raw: raw, Data: raw, Bare: true, Unclosed: !ended}, nil
}

// nesting counts the brackets that a line of JSON opens, less those it closes.
func nesting(line []byte) (depth int) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth
}

// split parts a line into its field's name and the place of its value.
func split(line []byte, at span) ([]byte, span) {
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	return field, span{at.to - len(value), at.to}
}

// firstVisible returns the first byte that is no space or tab, and 0 only if
// there is none.
func firstVisible(line []byte) byte {
	for _, c := range line {
		if c != ' ' && c != '\t' {
			return max(c, 1)
		}
	}
	return 0
}
