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
	"github.com/draftgate/draftgate/domain/ledger"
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

// respondWith answers with what a call returned, unless that failed.
func (c *call) respondWith(status int, body any, err error) error {
	if err != nil {
		return err
	}
	return c.respond(status, body)
}

// callWriter gives each write its own deadline.
type callWriter struct{ c *call }

func (w callWriter) Write(data []byte) (int, error) { return len(data), w.c.write(data) }

func (c *call) respondLines(entries []ledger.Entry) error {
	var lines []byte
	for _, e := range entries {
		lines = e.AppendLine(lines)
	}
	c.w.Header().Set("Content-Type", "application/x-ndjson")
	_ = c.write(lines) // the client has gone
	return nil
}
