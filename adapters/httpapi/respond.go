package httpapi

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

func (a *API) refuse(c *call, err error) {
	if c.w.Header().Get("Connection") == "" && (c.r.ContentLength > 0 || domain.Is(err, domain.CodeLimit)) {
		defer httpio.DiscardBody(c.w, c.r)()
	} else if c.r.ContentLength < 0 {
		// Otherwise net/http would wait for the rest of a streamed body before it answers.
		c.w.Header().Set("Connection", "close")
	}
	public := domain.Public(cmp.Or(accessEnded(c.r.Context()), err))
	switch public.Code {
	case domain.CodeUnauthorized:
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	case domain.CodeOverloaded, domain.CodeUnavailable:
		c.w.Header().Set("Retry-After", "1")
	case domain.CodeInternal:
		if a.Serving.Err() != nil {
			public = errShuttingDown
		} else if c.r.Context().Err() == nil {
			a.Log.Error("a request failed", "route", c.r.Pattern, "error", err)
		}
	}
	_ = c.respond(httpio.Status(public.Code), map[string]*domain.Error{"error": public})
}

// respond returns an error only if nothing has been written.
func (c *call) respond(status int, body any) error {
	if c.waited && status < http.StatusBadRequest {
		if err := accessEnded(c.r.Context()); err != nil {
			return err
		}
	}
	data, err := json.Marshal(body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.Header().Set("Content-Length", strconv.Itoa(len(data)+1))
	c.w.WriteHeader(status)
	_ = c.write(append(data, '\n')) // the client has gone
	return nil
}

// respondPage answers with one page of a list. On the last, next is null.
func (c *call) respondPage(name string, items any, next string) error {
	page := map[string]any{name: items, "next": nil}
	if next != "" {
		page["next"] = next
	}
	return c.respond(http.StatusOK, page)
}

// writeTimeout is how long a client may leave one write unread.
const writeTimeout = time.Minute

func (c *call) write(data []byte) error {
	if err := http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	_, err := c.w.Write(data)
	return err
}

// readTimeout is how long a client may take to send a body that is not a stream.
const readTimeout = time.Minute

// decode reads a JSON body strictly. An empty one leaves into as it is.
func (c *call) decode(into any, limit int) error {
	control := http.NewResponseController(c.w)
	if err := control.SetReadDeadline(time.Now().Add(readTimeout)); err != nil {
		return err
	}
	body, err := httpio.ReadBody(c.w, c.r.Body, c.r.ContentLength, c.share, limit, "event")
	if limit == maxSmallBody && domain.Is(err, domain.CodeLimit) {
		return domain.Errorf(domain.CodeLimit, "the body is larger than %d bytes", limit) // which is no setting
	} else if err != nil {
		return err
	}
	if body = event.Trim(body); len(body) > 0 {
		if err := json.Unmarshal(body, into, json.RejectUnknownMembers(true)); err != nil {
			return domain.Errorf(domain.CodeInvalid, "in the body, %s", event.Explain(err))
		}
	}
	return control.SetReadDeadline(time.Time{})
}
