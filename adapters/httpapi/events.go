package httpapi

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// events passes lines to the inbox as they arrive, and checks each first: unlike a
// NATS producer, this one can be told of a mistake and can mend it.
func (a *API) events(c *call) error {
	in := intake{api: a, call: c}
	query := c.params()
	brief := param(query, "brief", "true or false", strconv.ParseBool)
	err := query.err
	if err == nil {
		err = in.read()
	}
	if err != nil {
		if !in.whole && c.r.ContentLength < 0 {
			defer httpio.DiscardStream(c.w, c.r)()
		}
		a.refuse(c, err)
		return nil
	}
	view, err := a.Engine.Settled(c.r.Context(), c.key, in.pos)
	if err != nil {
		return err
	}
	// A producer that posts often would get the whole text again with each answer.
	if brief && !view.State.Decided() {
		view.Draft = nil
	}
	return c.respond(http.StatusOK, view)
}

// intake reads one body of events.
type intake struct {
	api *API
	*call
	// known says that the generation exists.
	known bool
	// whole says that the body has been read to its end.
	whole bool
	line  int
	// pos is where the latest lines stand in the inbox.
	pos uint64
}

// Room for a byte-order mark and a line ending around an event of the largest size.
const lineSlack = len("\ufeff\r\n")

const firstBuffer = 128 << 10

func (in *intake) read() error {
	if err := in.api.Engine.BusyFor(in.key); err != nil {
		return err
	}
	limit := in.api.Limits.Event
	batches := bufio.NewScanner(httpio.ReaderFunc(func(p []byte) (int, error) {
		if err := in.share.HoldBuffer(p, limit); err != nil {
			return 0, err
		}
		if err := http.NewResponseController(in.w).SetReadDeadline(time.Now().Add(in.api.Limits.IdleTimeout)); err != nil {
			return 0, err
		}
		n, err := in.r.Body.Read(p)
		in.whole = errors.Is(err, io.EOF)
		return n, err
	}))
	batches.Buffer(make([]byte, min(max(in.r.ContentLength+1, 4<<10), firstBuffer)), limit+lineSlack)
	batches.Split(wholeLines())
	for batches.Scan() && !domain.Is(batches.Err(), domain.CodeOverloaded) {
		if err := in.submit(batches.Bytes()); err != nil {
			return err
		}
	}
	switch err := batches.Err(); {
	case domain.Is(err, domain.CodeOverloaded):
		return atLine(in.line+1, err)
	case errors.Is(err, bufio.ErrTooLong):
		return atLine(in.line+1, event.TooLong(limit))
	case err != nil:
		return domain.Errorf(domain.CodeInvalid, "the body broke off after line %d; resend from next_seq", in.line)
	}
	return http.NewResponseController(in.w).SetReadDeadline(time.Time{})
}

// wholeLines splits off all the whole lines that have arrived, as one token.
func wholeLines() bufio.SplitFunc {
	searched := 0 // so that a long line is not searched again after each read
	return func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data)
		if i := bytes.LastIndexByte(data[searched:], '\n'); i >= 0 {
			end = searched + i + 1
		} else if !atEOF || end == 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = len(data) - end
		return end, data[:end], nil
	}
}

// submit sends the lines up to the first bad one, and then reports that one.
func (in *intake) submit(lines []byte) (refusal error) {
	var events []byte // made late, since an open may wait long for its turn
	for raw := range bytes.Lines(lines) {
		in.line++
		if line := event.Trim(raw); len(line) > 0 {
			var stored bool
			if stored, refusal = in.check(line); refusal != nil {
				break
			} else if !stored {
				events = append(slices.Grow(events, len(lines)-len(events)), raw...)
			}
		}
	}
	if len(events) == 0 {
		return refusal
	}
	var err error
	in.pos, err = in.api.Engine.Submit(in.r.Context(), in.key, events)
	return cmp.Or(err, refusal)
}

// check reads a line. An open event is stored at once, and needs no inbox.
func (in *intake) check(line []byte) (stored bool, err error) {
	ev, err := event.Decode(line, in.api.Limits.Event)
	switch {
	case err != nil:
		return false, atLine(in.line, err)
	case ev.Type == event.TypeOpen:
		_, _, err = in.api.begin(in.call, *ev.Open)
		err = atLine(in.line, err)
	case !in.known:
		err = in.api.Engine.Exists(in.r.Context(), in.key)
	}
	in.known = true
	return ev.Type == event.TypeOpen, err
}

func atLine(number int, err error) error {
	if e, ok := errors.AsType[*domain.Error](err); ok {
		return domain.Errorf(e.Code, "line %d: %s", number, e.Message)
	}
	return err
}
