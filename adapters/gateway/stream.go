package gateway

import (
	"bytes"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/draftgate/draftgate/adapters/dialect"
)

// whole is the sink of an answer that is not streamed.
type whole struct{ body []byte }

func (w *whole) Event(_ string, data []byte) { w.body = bytes.Clone(data) }
func (w *whole) Trailer(data []byte)         { w.Event("", data) }

// stream is the sink of one that is. Frames gather until flush, and keep-alives go
// out between flushes, from a timer.
type stream struct {
	w       http.ResponseWriter
	control *http.ResponseController
	// opened waits until something may go out, and gone is told when nothing can.
	opened func() error
	gone   func()
	// list frames events as one JSON array, which is Gemini's way without alt=sse.
	list      bool
	keepAlive string

	pending []byte
	events  int

	mu sync.Mutex
	// begun is set once the status is 200, flushed once the client has it, and
	// active by each write since the timer last fired.
	begun, flushed, active, closed bool
	deadline                       time.Time
	timer                          *time.Timer
}

// keepAlives has what each API's SDKs pass over. Gemini's take no comment.
var keepAlives = map[dialect.Name]string{
	dialect.OpenAIChat:      ": keep-alive\n\n",
	dialect.OpenAIResponses: ": keep-alive\n\n",
	dialect.Anthropic:       "event: ping\ndata: {\"type\": \"ping\"}\n\n",
	dialect.Gemini:          "\n\n",
}

func (c *call) newStream(opened func() error, gone func()) *stream {
	s := &stream{
		w: c.w, control: http.NewResponseController(c.w), opened: opened, gone: gone,
		list: c.dialect == dialect.Gemini && c.r.URL.Query().Get("alt") != "sse", keepAlive: keepAlives[c.dialect],
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(c.Heartbeat, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.closed {
			return
		}
		// An upstream that is slow even with its headers gets the benefit of the doubt.
		if !s.active {
			s.start(nil)
			s.write([]byte(s.keepAlive))
		}
		s.active = false
		s.timer.Reset(c.Heartbeat / 2)
	})
	return s
}

func (s *stream) Event(name string, data []byte) {
	if s.events++; s.list {
		lead := byte(',')
		if s.events == 1 {
			lead = '['
		}
		s.pending = append(append(s.pending, lead), data...)
		return
	}
	if name != "" {
		s.pending = appendLine(append(s.pending, "event: "...), []byte(name))
	}
	s.pending = append(appendLine(append(s.pending, "data: "...), data), '\n')
	if len(s.pending) > 64<<10 {
		s.flush()
	}
}

func (s *stream) Trailer(data []byte) {
	if s.list {
		s.Event("", data)
	} else {
		s.pending = bytes.TrimSuffix(appendLine(s.pending, data), []byte("\n"))
	}
}

// appendLine appends text as one line. In JSON a line break is only spacing.
func appendLine(out, text []byte) []byte {
	if bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r"), nil), []byte("\n"), nil)
	}
	return append(append(out, text...), '\n')
}

// begin makes the status 200, with further headers, unless it is already.
func (s *stream) begin(header http.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.start(header)
}

func (s *stream) start(header http.Header) {
	if s.begun || s.closed || s.opened() != nil {
		return
	}
	s.begun = true
	h := s.w.Header()
	maps.Copy(h, header)
	if h.Set("Content-Type", "text/event-stream"); s.list {
		h.Set("Content-Type", "application/json")
	}
	h.Set("Cache-Control", "no-cache, no-store, no-transform")
	h.Set("X-Accel-Buffering", "no")
}

// flush sends the frames so far.
func (s *stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pending) > 0 || !s.flushed {
		s.write(s.pending)
	}
	if s.pending = s.pending[:0]; cap(s.pending) > 128<<10 {
		s.pending = nil
	}
}

func (s *stream) write(data []byte) {
	if !s.begun || s.closed {
		return
	}
	s.flushed, s.active = true, true
	var err error
	// Moving the deadline costs more than looking at it.
	if time.Until(s.deadline) < patience {
		s.deadline = time.Now().Add(2 * patience)
		err = s.control.SetWriteDeadline(s.deadline)
	}
	if err == nil {
		_, err = s.w.Write(data)
	}
	if err != nil || s.control.Flush() != nil {
		s.closed = true
		s.gone()
	}
}

// abandon stops the stream if it has not begun, and reports whether it did. The
// response is then free for an error with a status of its own.
func (s *stream) abandon() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = s.closed || !s.begun
	return !s.begun
}

// close sends the rest. The server flushes it, together with the end of the body.
func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer.Stop()
	if s.list { // every answer has at least its ending
		s.pending = append(s.pending, ']')
	}
	if s.begun && !s.closed && s.control.SetWriteDeadline(time.Now().Add(patience)) == nil {
		_, _ = s.w.Write(s.pending) // the client may have gone
	}
	s.closed = true
}
