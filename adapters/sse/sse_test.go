package sse

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// describe reads a body to its end, and gives each event as name=data, marked
// with ! if it is bare and with ? if it is unclosed.
func describe(body io.Reader, limit int) (events, raws []string, err error) {
	r := NewReader(body, limit)
	for {
		e, err := r.Next()
		if err != nil {
			return events, raws, err
		}
		text := fmt.Sprintf("%s=%s", e.Name, e.Data)
		if e.Bare {
			text += "!"
		}
		if e.Unclosed {
			text += "?"
		}
		events, raws = append(events, text), append(raws, string(e.Raw))
	}
}

var bodies = map[string][]string{
	"":                                  nil,
	"\uFEFF":                            nil,
	"\n\r\n \t\n: ping\n\n: cut":        nil,
	"data: a\n\ndata:b\n\n":             {"=a", "=b"},
	"data:  a \n\n":                     {"= a "},
	"\uFEFFevent: e\r\ndata: a\r\n\r\n": {"e=a"},
	"data: a\rdata\rdata: b\r\rdata: c\n\r\n":    {"=a\n\nb", "=c"},
	": one\ndata: a\n: two\nid: 1\nevent: e\n\n": {"e=a"},
	"retry: 5\n\nevent: e\n\ndata: a\n\n":        {"=", "e=", "=a"},
	"data: a\n":                                  {"=a?"},
	"data: a\r\n":                                {"=a?"},
	"data: a\n\nda":                              {"=a", "=?"},
	"{\"a\":\n\n[\"}\\\"]\"]}\ndata: b\n\n":      {"={\"a\":\n\n[\"}\\\"]\"]}!", "=b"},
	"data: a\r\n {}\r\n[]":                       {"=a", "= {}!", "=[]!?"},
	"{\n":                                        {"={\n!?"},
}

func TestEvents(t *testing.T) {
	for body, want := range bodies {
		if got, _, err := describe(strings.NewReader(body), 100); !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
			t.Errorf("%q gives %q, %v; want %q", body, got, err, want)
		}
	}
}

func TestRawIsAsSent(t *testing.T) {
	want := []string{"event:e\r\n: note\r\ndata: a", "data: b"}
	if _, got, _ := describe(strings.NewReader(": ping\r\n"+strings.Join(want, "\r\n\r\n")), 100); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnEventIsReturnedWithoutReadingPastIt(t *testing.T) {
	for _, body := range []string{"data: a\n\n", "data: a\r\r", "data: a\r\n\r", "{}\n"} {
		r := NewReader(io.MultiReader(strings.NewReader(body), iotest.ErrReader(io.ErrClosedPipe)), 100)
		if e, err := r.Next(); err != nil || e.Unclosed || r.err != nil {
			t.Errorf("%q gives %+v, %v, and the body was read up to %v", body, e, err, r.err)
		}
		if _, err := r.Next(); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%q ends with %v, not with its own error", body, err)
		}
	}
}

func TestLimit(t *testing.T) {
	const limit = 3 * firstBuffer
	full := "data:" + strings.Repeat("x", limit-len("data:"))
	for body, want := range map[string]error{
		full + "\r\n\r\n" + full + "\r\n":      io.EOF,
		strings.Repeat(": ping\n", limit):      io.EOF,
		full + "x\n\n":                         ErrTooLarge,
		strings.Repeat("data:\n", limit):       ErrTooLarge,
		"{" + strings.Repeat("\n", 2*limit):    ErrTooLarge,
		": " + strings.Repeat("ping", 2*limit): ErrTooLarge,
	} {
		if _, _, err := describe(strings.NewReader(body), limit); !errors.Is(err, want) {
			t.Errorf("%.12q… gives %v, want %v", body, err, want)
		}
	}
}

func TestBufferShrinksAfterALargeEvent(t *testing.T) {
	r := NewReader(strings.NewReader("data:"+strings.Repeat("x", 1<<20)+"\n\n"), 2<<20)
	if e, err := r.Next(); len(e.Data) != 1<<20 {
		t.Fatalf("got %d bytes, %v", len(e.Data), err)
	}
	if _, err := r.Next(); cap(r.buf) != firstBuffer {
		t.Errorf("the buffer holds %d bytes after %v", cap(r.buf), err)
	}
}

func FuzzSplittingChangesNothing(f *testing.F) {
	for body := range bodies {
		f.Add(body, uint8(100))
		f.Add(body, uint8(8))
	}
	f.Fuzz(func(t *testing.T, body string, limit uint8) {
		whole := fmt.Sprint(describe(iotest.DataErrReader(strings.NewReader(body)), int(limit)))
		if split := fmt.Sprint(describe(iotest.OneByteReader(strings.NewReader(body)), int(limit))); whole != split {
			t.Errorf("whole it gives %q, and byte by byte %q", whole, split)
		}
	})
}
