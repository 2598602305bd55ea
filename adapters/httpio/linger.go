package httpio

import (
	"io"
	"net/http"
	"time"
)

// How long a client may go on sending after its answer. One that relays a stream should
// soon learn to stop, while one that has a whole body at hand may be on a slow line.
const (
	lingerOnStream = time.Second
	lingerOnBody   = 30 * time.Second
)

// smallBody is what net/http reads to its end by itself, which keeps the connection.
const smallBody = 128 << 10

// DiscardBody prepares for the refusal of a request whose body may be unread. Call
// answered once that is written.
func DiscardBody(w http.ResponseWriter, r *http.Request) (answered func()) {
	if 0 <= r.ContentLength && r.ContentLength <= smallBody {
		return func() {}
	}
	return discardRest(w, r, lingerOnBody)
}

// DiscardStream is DiscardBody for a body that its client relays as it comes.
func DiscardStream(w http.ResponseWriter, r *http.Request) (answered func()) {
	return discardRest(w, r, lingerOnStream)
}

// discardRest prepares for an answer that comes before the end of the body.
//
// Many clients read nothing until they have sent everything. If the rest stayed unread,
// they would see a reset in place of a short answer, and a long one would block both sides.
func discardRest(w http.ResponseWriter, r *http.Request, linger time.Duration) (answered func()) {
	w.Header().Set("Connection", "close")
	// These calls fail only if the connection has gone.
	control := http.NewResponseController(w)
	_, _ = control.EnableFullDuplex(), control.SetReadDeadline(time.Time{})
	written, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		if r.Header.Get("Expect") != "" { // a read before the answer would invite the body
			<-written
		}
		_, _ = io.Copy(io.Discard, r.Body)
	}()
	return func() {
		_, _ = control.Flush(), control.SetReadDeadline(time.Now().Add(linger))
		close(written)
		<-done
	}
}
