package httpapi

import (
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/adapters/catalog"
	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// maxSmallBody bounds a body that holds a few names.
const maxSmallBody = 64 << 10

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

const maxNote = 4 << 10

// by says who makes a decision: the key, and the person whom its holder names.
func (c *call) by(note string) (generation.By, error) {
	actor := strings.TrimSpace(c.r.Header.Get("Draftgate-Actor"))
	switch {
	case len(actor) > event.MaxLabel || !utf8.ValidString(actor):
		return generation.By{}, domain.Errorf(domain.CodeInvalid, "Draftgate-Actor must be at most %d bytes of UTF-8", event.MaxLabel)
	case len(note) > maxNote:
		return generation.By{}, domain.Errorf(domain.CodeInvalid, "a note or a reason must be at most %d bytes", maxNote)
	}
	return generation.By{Key: c.caller.Name, Actor: actor, Note: note}, nil
}

// author reads the body of a change, and says who makes it.
func (c *call) author(body any, limit int) (catalog.Author, error) {
	by, err := c.by("")
	if err == nil {
		err = c.decode(body, limit)
	}
	return catalog.Author{Key: c.caller.Key, Actor: by.Actor}, err
}
