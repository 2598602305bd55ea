// Package input reads what a command is given in a file or a pipe, tells a provider's
// stream from draftgate's own events, and sends either to a generation.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// Input is a file or a pipe, past any byte-order mark.
type Input struct {
	Body io.Reader
	// Live says that Body may have to be waited for, as with a pipe.
	Live bool
	// dialect is empty if Body holds draftgate's own events.
	dialect dialect.Name
}

// Open opens a file, or standard input for "-". It stays open until exit.
func Open(path string) (in Input, err error) {
	f := os.Stdin
	if path != "-" {
		if f, err = os.Open(path); err != nil {
			return in, err
		}
	}
	info, err := f.Stat()
	if err != nil {
		return in, err
	}
	return Input{Body: transform.NewReader(f, unicode.BOMOverride(transform.Nop)), Live: !info.Mode().IsRegular()}, nil
}

// recognise finds out what the input holds, and reads no further than it must.
func (in *Input) recognise() error {
	limits := domain.DefaultLimits()
	first, err := in.peek(limits.ProviderEvent, func([]byte) bool { return true })
	switch {
	case err != nil:
		return err
	case first == nil:
		return errors.New("the input is empty")
	case isEvent(first):
		return nil
	}
	if in.dialect, in.Body, err = dialect.Detect(in.Body, limits); domain.Is(err, domain.CodeInvalid) {
		// These may be events whose first line is broken, which should then be named.
		numbered := func(line []byte) bool { return bytes.Contains(line, []byte(`"seq"`)) }
		if later, _ := in.peek(limits.ProviderEvent, numbered); later != nil {
			return nil
		}
	}
	return err
}

// peek returns the first line that is not blank and fits, or nil, and puts back
// what it has read.
func (in *Input) peek(limit int, fits func(line []byte) bool) ([]byte, error) {
	var read bytes.Buffer
	lines := bufio.NewScanner(io.TeeReader(io.LimitReader(in.Body, int64(limit)), &read))
	lines.Buffer(nil, limit+1)
	in.Body = io.MultiReader(&read, in.Body)
	for lines.Scan() {
		if line := event.Trim(lines.Bytes()); len(line) > 0 && fits(line) {
			return line, nil
		}
	}
	return nil, lines.Err()
}

// isEvent reports whether a line is meant as an event, well formed or not. No
// provider has these types, or a "seq".
func isEvent(line []byte) bool {
	kind := event.Type(gjson.GetBytes(line, "type").Str)
	return line[0] == '{' && (kind == event.TypeOpen || kind == event.TypeDelta || kind == event.TypeEnd || gjson.GetBytes(line, "seq").Exists())
}
