package event

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
)

// MaxWord bounds the short strings of an event: names, call ids and reasons.
const MaxWord = 256

// Trim strips from a line what editors and shells add around it. Nothing is left
// of a blank line.
func Trim(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
}

// Decode reads one trimmed line. Its error has the code CodeMalformed, or
// CodeLimit for a line of more than limit bytes.
//
// An unknown field is an error: ignoring a misspelt "text" would commit an
// answer with a hole in it.
func Decode(line []byte, limit int) (Event, error) {
	if len(line) > limit {
		return Event{}, TooLong(limit)
	}
	s := scanners.Get().(*scanner)
	ev, err := s.decode(line)
	s.in = bytes.Buffer{}
	scanners.Put(s)
	if err != nil {
		return Event{}, domain.Errorf(domain.CodeMalformed, "%s", Explain(err))
	}
	return ev, nil
}

// TooLong is the refusal of a line of more than limit bytes.
func TooLong(limit int) error {
	return domain.Errorf(domain.CodeLimit, "the event is larger than %d bytes (limits.event)", limit)
}

// scanner reads tokens rather than a struct, since deltas are the hot path.
type scanner struct {
	in  bytes.Buffer
	dec jsontext.Decoder
}

var (
	scanners = sync.Pool{New: func() any { return new(scanner) }}
	// A delta's text may hold half a character.
	allowHalves = jsontext.AllowInvalidUTF8(true)
)

func (s *scanner) decode(line []byte) (Event, error) {
	s.in = *bytes.NewBuffer(line)
	s.dec.Reset(&s.in, allowHalves)
	if tok, err := s.dec.ReadToken(); err != nil || tok.Kind() != '{' {
		return Event{}, errors.New("the line is not a JSON object")
	}
	ev := Event{Seq: -1}
	var other []byte
	for s.dec.PeekKind() != '}' {
		name, err := s.dec.ReadValue()
		if err != nil {
			return ev, err
		}
		// The decoder reads line in place, so this outlives its next call.
		end := int(s.dec.InputOffset())
		if name = line[end-len(name) : end]; bytes.IndexByte(name, '\\') >= 0 {
			name = []byte(Unquote(name))
		} else {
			name = name[1 : len(name)-1]
		}
		value, err := s.dec.ReadValue()
		if err != nil {
			return ev, err
		}
		if known, err := ev.set(name, value); err != nil {
			return ev, fmt.Errorf("%q %w", string(name), err)
		} else if !known && other == nil {
			other = name
		}
	}
	if _, err := s.dec.ReadToken(); err != nil {
		return ev, err
	}
	if int(s.dec.InputOffset()) != len(line) {
		return ev, errors.New("more follows the object; put each event on a line of its own")
	}
	return ev, ev.complete(line, other)
}

// set stores one member of a delta. Null stands for absent.
func (ev *Event) set(name []byte, value jsontext.Value) (known bool, err error) {
	var field *string
	kind := value.Kind()
	switch string(name) {
	case "seq":
		if ev.Seq, err = strconv.ParseInt(string(value), 10, 64); err != nil || ev.Seq < 0 {
			return true, errors.New("must be a whole number, 0 or more")
		}
		return true, nil
	case "last":
		if ev.Delta.Last = kind == 't'; kind != 't' && kind != 'f' && kind != 'n' {
			return true, errors.New("must be true or false")
		}
		return true, nil
	case "type":
		if string(value) == `"delta"` {
			ev.Type = TypeDelta
			return true, nil
		}
		field = (*string)(&ev.Type)
	case "text":
		field = &ev.Delta.Text
	case "item":
		field = &ev.Delta.Item
	case "kind":
		field = (*string)(&ev.Delta.Kind)
	case "call_id":
		field = &ev.Delta.CallID
	case "name":
		field = &ev.Delta.Name
	default:
		return false, nil
	}
	if kind == '"' {
		*field = Unquote(value)
	} else if kind != 'n' {
		return true, errors.New("must be a string")
	}
	return true, nil
}

// complete checks the event as a whole, and reads the fields of the two rare
// types. other is the name of a member that no delta has, if there was one.
func (ev *Event) complete(line, other []byte) error {
	switch {
	case ev.Type != TypeOpen && ev.Type != TypeDelta && ev.Type != TypeEnd:
		return errors.New(`"type" must be open, delta or end`)
	case ev.Seq < 0:
		return errors.New(`"seq" is missing`)
	case (ev.Seq == 0) != (ev.Type == TypeOpen):
		return errors.New("seq 0 is the open event; deltas and the end count from 1")
	case ev.Type == TypeOpen:
		var w wireOpen
		if err := json.Unmarshal(line, &w, json.RejectUnknownMembers(true)); err != nil {
			return err
		}
		ev.Open = &w.Open
		return w.Check()
	case ev.Type == TypeEnd:
		var w wireEnd
		if err := json.Unmarshal(line, &w, json.RejectUnknownMembers(true)); err != nil {
			return err
		}
		var err error
		ev.End, err = w.end()
		return err
	case other != nil:
		return fmt.Errorf("a delta has no field %.40q", other)
	}
	ev.Delta.Item = cmp.Or(ev.Delta.Item, DefaultItem)
	ev.Delta.Kind = cmp.Or(ev.Delta.Kind, Text)
	return ev.Delta.Check()
}

// Check refuses a delta whose fields do not fit together.
func (d Delta) Check() error {
	switch {
	case d.Kind != Text && d.Kind != Reasoning && d.Kind != Refusal && d.Kind != ToolCall:
		return errors.New(`"kind" must be text, reasoning, refusal or tool_call`)
	case d.Kind != ToolCall && (d.Name != "" || d.CallID != ""):
		return errors.New(`"name" and "call_id" need "kind":"tool_call"`)
	}
	return cmp.Or(checkWord("item", d.Item), checkWord("name", d.Name), checkWord("call_id", d.CallID))
}

func checkWord(field, word string) error {
	if len(word) > MaxWord || !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
		return fmt.Errorf("%q must be at most %d bytes of printable text", field, MaxWord)
	}
	return nil
}
