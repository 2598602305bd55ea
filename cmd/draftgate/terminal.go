package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"golang.org/x/term"
)

// terminal prints for people. Whatever a model, a user or a server wrote passes
// through visible, so it cannot move the cursor, forge a line or reorder one.
type terminal struct {
	w      io.Writer
	colour bool
}

func newTerminal(f *os.File) *terminal {
	wanted := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &terminal{w: f, colour: wanted && isTerminal(f) && enableColour(f)}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// style is the parameter of an ANSI colour sequence.
type style string

const (
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

// safe is text that is fit to print as it is.
type safe string

func (t *terminal) paint(s style, text string) safe {
	if !t.colour {
		return visible(text)
	}
	return "\x1b[" + safe(s) + "m" + visible(text) + "\x1b[0m"
}

// printf trusts only format, numbers and safe arguments.
func (t *terminal) printf(format string, args ...any) {
	shown := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case safe, int, int64, uint64, float64:
			shown[i] = arg
		default:
			shown[i] = visible(fmt.Sprint(arg))
		}
	}
	_, _ = fmt.Fprintf(t.w, format, shown...) // a closed pipe ends the process
}

func (t *terminal) linef(format string, args ...any) { t.printf(format+"\n", args...) }

// field prints a labelled value, unless it is empty.
func (t *terminal) field(label, value string) {
	if value != "" {
		t.linef("  %s %s", t.paint(dim, fmt.Sprintf("%-14s", label)), value)
	}
}

// failure prints an error, with its later lines indented, and what to do about it.
func (t *terminal) failure(err error) {
	lead := t.paint(red, "draftgate:")
	for line := range strings.SplitSeq(err.Error(), "\n") {
		t.linef("%s %s", lead, line)
		lead = " "
	}
	if hint := hintFor(err); hint != "" {
		t.linef("%s", hint)
	}
}

// json prints a value on one line.
func (t *terminal) json(value any) error {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err == nil {
		t.linef("%s", string(data))
	}
	return err
}

// visible spells out the characters that act rather than show. It uses JSON's
// escapes, so compact JSON keeps its meaning.
func visible(text string) safe {
	var b strings.Builder
	for _, r := range text {
		switch {
		case !acts(r):
			b.WriteRune(r) // a stray byte has become U+FFFD
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04x`, unit)
			}
		}
	}
	return safe(b.String())
}

// acts reports whether r is a control, a line separator or an invisible format
// character such as a bidi override. The two joiners are needed to write emoji
// and Persian, and do no harm.
func acts(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !unicode.Is(unicode.Join_Control, r)
}

// count writes "1 record" or "2 records".
func count[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
