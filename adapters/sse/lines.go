package sse

import (
	"bytes"
	"io"
)

const (
	firstBuffer = 4 << 10
	// keepBuffer is the largest buffer that outlives the event that needed it.
	keepBuffer = 64 << 10
	// window bounds one search for a line feed, which a body that ends its
	// lines with carriage returns would otherwise repeat over the whole buffer.
	window = 512
	// maxEmptyReads is how often in a row a body may return nothing.
	maxEmptyReads = 100
	byteOrderMark = "\xEF\xBB\xBF"
)

// span is a place counted from the start of the current event, so that it stays
// right when the buffer moves.
type span struct{ from, to int }

// lines cuts a body into lines, and keeps those of the current event.
type lines struct {
	src   io.Reader
	err   error // what src returned last
	limit int

	buf     []byte
	start   int  // of the current event in buf
	next    int  // of the next line, from start
	afterCR bool // a line feed that comes next ends no line
	begun   bool // the place of a byte-order mark is past
}

func (l *lines) bytes(at span) []byte {
	return l.buf[l.start+at.from : l.start+at.to : l.start+at.to]
}

// release forgets the lines read so far.
func (l *lines) release() { l.start, l.next = l.start+l.next, 0 }

// unread makes the line just read the next one.
func (l *lines) unread(at span) { l.next, l.afterCR = at.from, false }

// line returns the next line and whether it has an ending. One without is the
// last, and may be empty. The only error is ErrTooLarge.
func (l *lines) line() (at span, ended bool, err error) {
	if l.afterCR && l.skip("\n") && l.next == 1 {
		l.release()
	}
	if !l.begun && l.skip(byteOrderMark) {
		l.release()
	}
	l.begun, l.afterCR = true, false

	at = span{l.next, l.next}
	for !ended {
		rest := l.buf[l.start+at.to:]
		if len(rest) == 0 {
			if !l.fill() {
				l.next = at.to
				break
			}
			continue
		}
		rest = rest[:min(len(rest), window)]
		n := len(rest)
		if i := bytes.IndexByte(rest, '\n'); i >= 0 {
			n, ended = i, true
		}
		if i := bytes.IndexByte(rest[:n], '\r'); i >= 0 {
			n, ended, l.afterCR = i, true, true
		}
		// The blank line that closes an event does not count towards its size.
		if at.to += n; at.to > l.limit && (at.to > at.from || at.to > l.limit+len("\r\n")) {
			return at, false, ErrTooLarge
		}
		l.next = at.to + 1
	}
	return at, ended, nil
}

// skip passes over prefix if it comes next, and reads no more than it must.
func (l *lines) skip(prefix string) bool {
	for i := range len(prefix) {
		if l.start+l.next+i == len(l.buf) && !l.fill() || l.buf[l.start+l.next+i] != prefix[i] {
			return false
		}
	}
	l.next += len(prefix)
	return true
}

// fill reads at least one more byte, or reports that the body has ended.
func (l *lines) fill() bool {
	if l.err != nil {
		return false
	}
	l.makeRoom()
	for range maxEmptyReads {
		var n int
		n, l.err = l.src.Read(l.buf[len(l.buf):cap(l.buf)])
		l.buf = l.buf[:len(l.buf)+n]
		if n > 0 || l.err != nil {
			return n > 0
		}
	}
	l.err = io.ErrNoProgress
	return false
}

// makeRoom moves the current event to the front of a buffer that suits it.
func (l *lines) makeRoom() {
	kept, into := l.buf[l.start:], l.buf[:0]
	switch {
	case len(kept) == cap(l.buf):
		// The margin is for the endings that follow an event of the full size.
		into = make([]byte, 0, max(firstBuffer, len(kept)+min(len(kept), max(l.limit-len(kept), 0)+window)))
	case l.start == 0:
		return
	case cap(l.buf) > keepBuffer && len(kept) < firstBuffer:
		into = make([]byte, 0, firstBuffer)
	}
	into = append(into, kept...)
	l.buf, l.start = into, 0
}
