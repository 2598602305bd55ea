package guard

import (
	"math"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain/guard/automaton"
	"github.com/draftgate/draftgate/domain/guard/entity"
	"github.com/draftgate/draftgate/domain/guard/jsonview"
)

const minBuffer = 256

// Piece is released output. It stands for the next Len bytes of the input: Text
// is those same bytes or, if Masked, their replacement. Text must not be changed.
type Piece struct {
	Len    int
	Text   []byte
	Masked bool
}

// Stream guards one text. It is not safe for concurrent use.
//
// Offsets are of two kinds. Those of the input count the bytes written. Those of
// the view count what the rules read, which differs only for JSON.
type Stream struct {
	plan    *plan
	scanner automaton.Scanner
	json    *jsonview.View
	err     error

	buffer   []byte // the input from offset base on
	base     int
	released int // input before this has gone out in pieces
	safe     int // input before this is settled
	fed      int // input before this has been shown to the rules
	cut      int // input from here on is dropped by max_chars
	cutWith  []byte
	holdBack int
	pieces   []Piece

	read      int   // how much of the view has been scanned
	chars     int   // the same in characters, while limits remain
	limits    []int // the plan's limits not yet passed
	arguments bool

	pending
	log
}

// Stream begins a text.
func (g *Guard) Stream(o Options) *Stream {
	p := g.planFor(o)
	s := &Stream{plan: p, scanner: p.machine.Scanner(), cut: math.MaxInt, holdBack: o.HoldBack, arguments: o.Tool != "" && o.Stage != Input}
	if o.HoldBack <= 0 {
		s.holdBack = defaultHoldBack
	}
	if o.JSON {
		s.json = jsonview.New()
	}
	if !o.Aside {
		s.limits, s.chars = p.limits, o.Before
		// An earlier text has been flagged for these already.
		for len(s.limits) > 0 && s.chars > s.nextLimit() && p.sources[s.limits[0]].action == Flag {
			s.limits = s.limits[1:]
		}
	}
	return s
}

// Write takes the next whole characters of the text, in valid UTF-8, and returns
// what can be released. The pieces are valid until the next call.
//
// On a block it returns the pieces before the match together with a *Blocked; at
// the hold-back limit, ErrHoldBack. After an error nothing more is released.
func (s *Stream) Write(text string) ([]Piece, error) {
	if s.err != nil {
		return nil, s.err
	}
	if len(text) > cap(s.buffer)-len(s.buffer) {
		s.makeRoom(len(text))
	}
	s.buffer = append(s.buffer, text...)
	s.pieces = s.pieces[:0]
	for s.fed < s.base+len(s.buffer) && s.err == nil {
		// Stopping wherever the limit could be passed makes a large write fail
		// at the same character as many small ones.
		input := wholeChars(s.buffer[s.fed-s.base:], s.holdBack-(s.fed-s.safe))
		s.fed += len(input)
		if s.json != nil {
			s.json.Write(input)
			input = s.json.Text[s.read-s.json.Base:]
		}
		s.scan(input)
		if s.err == nil && s.markSafe() > s.holdBack {
			s.fail(ErrHoldBack)
		}
	}
	s.release(s.safe)
	return s.pieces, s.err
}

// Close says that the text is whole, and settles what was held back. To abandon
// a text, do not call it.
func (s *Stream) Close() ([]Piece, error) {
	if s.err != nil {
		return nil, s.err
	}
	s.pieces = s.pieces[:0]
	if s.json != nil {
		s.json.Close()
		s.scan(s.json.Text[s.read-s.json.Base:])
	}
	if s.err == nil {
		s.scanner.Scan([]byte{automaton.Break}, s.read)
		s.collect(endOfText)
		s.settle()
	}
	err := s.err
	if err == nil {
		s.safe, s.err = s.fed, ErrClosed
	}
	s.release(s.safe)
	return s.pieces, err
}

// Held returns the number of bytes written and not released.
func (s *Stream) Held() int { return s.base + len(s.buffer) - s.released }

// wholeChars returns the whole characters in the first n bytes, but at least one.
func wholeChars(text []byte, n int) []byte {
	if n >= len(text) {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	if n == 0 {
		_, n = utf8.DecodeRune(text)
	}
	return text[:n]
}

// scan reads the next part of the view. While anything is pending it goes a
// character at a time, so that each decision falls at one fixed place in the text.
func (s *Stream) scan(view []byte) {
	for len(view) > 0 && s.err == nil {
		part := view
		if s.busy {
			part = wholeChars(view, 0)
		} else if len(s.limits) > 0 {
			part = wholeChars(view, max(s.nextLimit()-s.chars, 0))
		}
		n := s.scanner.Scan(part, s.read)
		s.read += n
		if len(s.limits) > 0 {
			s.count(view[:n])
		}
		if s.busy || len(s.scanner.Hits) > 0 {
			s.collect(lastChar(view[:n]))
			s.settle()
		}
		view = view[n:]
	}
}

// markSafe moves safe as far as it can go, and returns what remains withheld.
func (s *Stream) markSafe() int {
	switch {
	case !s.plan.holds:
		s.safe = s.fed
	case !s.busy:
		s.safe = s.offset(s.scanner.Oldest(automaton.Holding, s.read))
	default:
		s.safe = s.offset(s.firstHeld())
	}
	return s.fed - s.safe
}

// offset maps an offset of the view to the input.
func (s *Stream) offset(at int) int {
	if s.json != nil {
		return s.json.Offset(at)
	}
	return at
}

func (s *Stream) view(from, to int) []byte {
	if s.json != nil {
		return s.json.Text[from-s.json.Base : to-s.json.Base]
	}
	return s.buffer[from-s.base : to-s.base]
}

// release lets the input out unchanged up to an offset, as far as max_chars allows.
func (s *Stream) release(to int) {
	if end := min(to, s.cut); end > s.released {
		s.pieces = append(s.pieces, Piece{Len: end - s.released, Text: s.buffer[s.released-s.base : end-s.base : end-s.base]})
		s.released = end
	}
	if to > s.released {
		s.replace(to, nil)
	}
}

// replace lets out a mask in the place of the input up to an offset.
func (s *Stream) replace(to int, mask []byte) {
	if s.released >= s.cut {
		mask, s.cutWith = s.cutWith, nil
	}
	s.pieces = append(s.pieces, Piece{Len: to - s.released, Text: mask, Masked: true})
	s.released = to
}

// makeRoom drops what no match can need any more. It leaves as much free as is
// kept, so that copying costs a constant for each byte written.
func (s *Stream) makeRoom(n int) {
	keep := max(0, min(s.firstHeld(), s.frontier(automaton.Watching))-entity.Behind)
	if s.json != nil {
		if keep-s.json.Base > len(s.json.Text)/2 {
			s.json.Forget(keep)
		}
		keep = s.released
	}
	kept := s.buffer[keep-s.base:]
	if size := max(minBuffer, 2*len(kept)+n); size > cap(s.buffer) || 8*size < cap(s.buffer) {
		s.buffer = make([]byte, 0, size+min(size/2, len(kept)+minBuffer/2))
	}
	s.buffer, s.base = append(s.buffer[:0], kept...), keep
}
