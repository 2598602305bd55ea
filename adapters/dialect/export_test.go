package dialect

import (
	"bytes"
	"io"
	"iter"
	"testing/iotest"

	"github.com/draftgate/draftgate/adapters/sse"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// Ends holds the verdicts on a body that is closed, or broken, at some byte.
type Ends struct{ Clean, Broken event.End }

// Cuts yields the verdicts on every prefix of body, by its length.
//
// To read each prefix from its start would take quadratic time. A frame that is
// cut changes nothing in a grammar, so one reader that stands at the start of
// an event serves for all the cuts in it, until a cut leaves the event whole.
func Cuts(name Name, body []byte) iter.Seq2[int, Ends] {
	limits := domain.DefaultLimits()
	drain := func(r *Reader, rest []byte, end error) (verdict event.End, untouched bool) {
		r.events = sse.NewReader(io.MultiReader(bytes.NewReader(rest), iotest.ErrReader(end)), limits.ProviderEvent)
		r.unclosed, r.cut, untouched = false, false, true
		for frame, err := r.Next(); err == nil; frame, err = r.Next() {
			untouched = untouched && frame.Role == Cut
		}
		return r.End(), untouched
	}
	return func(yield func(int, Ends) bool) {
		var r *Reader
		start := 0
		judge := func(cut int, end error) event.End {
			if r == nil {
				r = NewReader(name, nil, limits)
				drain(r, body[:start], io.EOF)
			}
			verdict, untouched := drain(r, body[start:cut], end)
			if !untouched {
				r = nil
			}
			return verdict
		}
		for cut := range len(body) + 1 {
			if bytes.HasSuffix(body[:cut], []byte("\n\n")) || bytes.HasSuffix(body[:cut], []byte("\r\n\r\n")) {
				start, r = cut, nil
			}
			if !yield(cut, Ends{judge(cut, io.EOF), judge(cut, io.ErrUnexpectedEOF)}) {
				return
			}
		}
	}
}
