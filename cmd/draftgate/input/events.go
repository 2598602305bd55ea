package input

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

const (
	// maxHeld bounds one line, and what is read before the generation is opened.
	maxHeld = 64 << 20
	// openGrace is how long the first events of a pipe wait for an open line.
	openGrace = 500 * time.Millisecond
)

// eventSource is an input of draftgate's own events. Its open line may stand
// anywhere, so lines are held until it is found.
type eventSource struct {
	over  Overlay
	lines <-chan line
	// fields are from over, and from the open line if there was one.
	fields event.Open
	// declared says that an open line has been read, and fixed that fields are final.
	declared, fixed bool

	// unsent has a line for each one read, so that the server's line numbers are ours.
	unsent bytes.Buffer
	// end is an end line that waits, in case an open line follows it.
	end     []byte
	lastSeq int64
}

// line is one line of the input, or why it cannot be used.
type line struct {
	number int
	text   []byte
	event  event.Event
	err    error
}

// readEvents reads a file to its end, so that a mistake in it opens no generation,
// and a pipe up to its open line.
func readEvents(in Input, over Overlay) (*eventSource, error) {
	lines := make(chan line, 64)
	go scanEvents(in.Body, lines)
	s := &eventSource{over: over, lines: lines, fields: over(event.Open{})}
	var grace <-chan time.Time
	if in.Live {
		grace = time.After(openGrace)
	}
	for ; !s.fixed; s.fixed = s.fixed || in.Live && s.declared || s.unsent.Len() > maxHeld {
		select {
		case l, more := <-lines:
			if !more {
				s.fixed = true
			} else if err := s.take(l); err != nil {
				return nil, err
			}
		case <-grace:
			s.fixed = true
		}
	}
	return s, nil
}

func scanEvents(body io.Reader, lines chan<- line) {
	defer close(lines)
	scanner := bufio.NewScanner(body)
	scanner.Buffer(nil, maxHeld)
	number := 1
	for ; scanner.Scan(); number++ {
		l := line{number: number, text: bytes.Clone(event.Trim(scanner.Bytes()))}
		if len(l.text) > 0 {
			l.event, l.err = event.Decode(l.text, maxHeld)
		}
		lines <- l
	}
	if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		lines <- line{number: number, err: fmt.Errorf("it is longer than %d bytes", maxHeld)}
	} else if err != nil {
		lines <- line{number: number, err: err}
	}
}

func (s *eventSource) take(l line) error {
	switch {
	case l.err != nil:
	case l.event.Type == event.TypeOpen:
		l.err = s.declare(s.over(*l.event.Open))
	case l.event.Type == event.TypeEnd && !s.declared && s.end == nil:
		s.end = l.text
	default:
		s.unsent.Write(l.text)
	}
	if l.err != nil {
		return fmt.Errorf("line %d: %w", l.number, l.err)
	}
	s.unsent.WriteByte('\n')
	s.lastSeq = max(s.lastSeq, l.event.Seq)
	return nil
}

func (s *eventSource) declare(fields event.Open) error {
	switch {
	case fields.Equal(s.fields):
	case s.declared:
		return errors.New("a second open line differs from the first; an input holds one generation")
	case s.fixed:
		return errors.New("the open line came after the generation had begun without it; put it first")
	}
	s.fields, s.declared = fields, true
	return nil
}

func (s *eventSource) String() string   { return "events" }
func (s *eventSource) Open() event.Open { return s.fields }

func (s *eventSource) Send(ctx context.Context, api *client.Client, id string) error {
	body, out := io.Pipe()
	defer body.Close()
	// The body ends cleanly at a bad line, so the lines before it have their effect.
	copied := make(chan error, 1)
	go func() { defer out.Close(); copied <- s.copy(out) }()
	view, err := api.PostEvents(ctx, id, body)
	if err != nil || view.State.Decided() {
		return err
	}
	if err := <-copied; err != nil {
		return err
	}
	return &Unfinished{seq: view.NextSeq, gap: s.lastSeq > view.NextSeq}
}

// Unfinished says that the input has run out while the server waits for seq.
type Unfinished struct {
	seq int64
	// gap says that later events did come.
	gap bool
}

func (u *Unfinished) Error() string {
	if u.gap {
		return fmt.Sprintf("the input has no event with seq %d", u.seq)
	}
	return "the input has no end event"
}

// EndLine is the event that ends the generation in place of the missing one.
func (u *Unfinished) EndLine() []byte {
	end := event.End{Status: event.Incomplete, Reason: domain.NoTerminal}
	if u.gap {
		end.Reason = domain.Gap
	}
	// An ending that counts as the provider's own would release held-back text.
	if end.Signalled() {
		end.Reason = domain.Interrupted
	}
	text, _ := event.Event{Seq: u.seq, Type: event.TypeEnd, End: &end}.MarshalJSON() // its strings are constants
	return text
}

// copy writes the rest of the input to out as it arrives.
func (s *eventSource) copy(out io.Writer) error {
	for {
		if s.declared {
			s.releaseEnd()
		}
		if len(s.lines) == 0 || s.unsent.Len() > 64<<10 {
			if _, err := s.unsent.WriteTo(out); err != nil {
				return err
			}
		}
		l, more := <-s.lines
		var bad error
		if !more {
			s.releaseEnd()
		} else if bad = s.take(l); bad == nil {
			continue
		}
		_, err := s.unsent.WriteTo(out)
		return cmp.Or(bad, err)
	}
}

func (s *eventSource) releaseEnd() {
	if s.end != nil {
		s.unsent.Write(append(s.end, '\n'))
		s.end = nil
	}
}
