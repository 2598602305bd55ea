// Package strictjson decides whether generated text is one JSON value. It never
// repairs, refuses duplicate keys and broken characters, and keeps every digit.
package strictjson

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrTooDeep marks an error about nesting past the limit.
var ErrTooDeep = errors.New("nested too deeply")

// Parse returns text without its insignificant white space, or an error that
// gives the cause and the offset and quotes nothing.
func Parse(text string, maxDepth int) (jsontext.Value, error) {
	dec := jsontext.NewDecoder(strings.NewReader(text))
	for first := true; first || dec.StackDepth() > 0; first = false {
		if _, err := dec.ReadToken(); err != nil {
			return nil, describe(err)
		}
		if dec.StackDepth() > maxDepth {
			return nil, fmt.Errorf("%w: the limit is %d levels (limits.json_depth)", ErrTooDeep, maxDepth)
		}
	}
	if end := dec.InputOffset(); !Blank(text[end:]) {
		return nil, fmt.Errorf("more follows the value at byte %d", end)
	}
	value := jsontext.Value(text)
	return value, value.Compact()
}

// Blank reports whether text holds nothing but JSON's white space.
func Blank(text string) bool { return strings.Trim(text, " \t\r\n") == "" }

// describe rewords an error of the decoder, whose own message quotes its input.
func describe(err error) error {
	var offset int64
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = syntax.ByteOffset
	}
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("there is no value")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it ends before the value does")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("a key is repeated at byte %d", offset)
	default:
		return fmt.Errorf("the syntax is broken at byte %d", offset)
	}
}
