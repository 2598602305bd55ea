package httpapi

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/domain"
)

// lastRead lets a read end by itself if the body is flowing. A chunked body cannot
// be read on after a timeout.
const lastRead = 100 * time.Millisecond

// stream reads a provider's raw response from the request body.
func (a *API) stream(c *call) error {
	name, err := dialect.Parse(c.r.URL.Query().Get("dialect"))
	if err != nil {
		return err
	}
	feed, err := a.Engine.Attach(c.r.Context(), c.key)
	if err != nil {
		return err
	}
	// A cancel, a block or an expiry ends the read, even while the body is silent.
	control := http.NewResponseController(c.w)
	read, watched := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-feed.Stopped():
			_ = control.SetReadDeadline(time.Now().Add(lastRead)) // fails only if the connection has gone
		case <-read:
		}
	}()
	whole := false
	end, err := dialect.Read(name, httpio.ReaderFunc(func(p []byte) (int, error) {
		if err := feed.HoldBuffer(c.share, p); err != nil {
			return 0, err
		}
		n, err := c.r.Body.Read(p)
		whole = errors.Is(err, io.EOF)
		feed.Heard()
		return n, err
	}), a.Limits, feed.Delta)
	close(read)
	<-watched
	select {
	case <-feed.Stopped():
		whole = false
	default:
	}

	if fault, ok := errors.AsType[*domain.Fault](err); ok {
		feed.Fail(fault)
	} else if err == nil {
		feed.End(end)
	}
	// The request's context ends with a broken read, but the client may still listen.
	view, err := feed.Decided(context.WithoutCancel(c.r.Context()))
	if !whole {
		defer httpio.DiscardStream(c.w, c.r)()
	}
	if err == nil {
		err = c.respond(http.StatusOK, view)
	}
	if err != nil {
		a.refuse(c, err)
	}
	return nil
}
