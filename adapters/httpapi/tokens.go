package httpapi

import (
	"net/http"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

const meRoute = "GET /v1/me"

func (a *API) me(c *call) error {
	return c.respond(http.StatusOK, struct {
		Name      string        `json:"name"`
		Workspace string        `json:"workspace"`
		Roles     []access.Role `json:"roles"`
		Policy    string        `json:"policy,omitzero"`
		Inbox     string        `json:"inbox,omitzero"`
	}{c.caller.Name, c.caller.Workspace, c.caller.Roles, c.caller.Policy, c.caller.Inbox()})
}

const (
	defaultViewTTL = 15 * time.Minute
	maxViewTTL     = 24 * time.Hour
)

func (a *API) viewToken(c *call) error {
	var body struct {
		Generation string           `json:"generation"`
		Session    string           `json:"session"`
		TTL        *domain.Duration `json:"ttl"`
	}
	if err := c.decode(&body, maxSmallBody); err != nil {
		return err
	}
	ttl := defaultViewTTL
	if body.TTL != nil {
		ttl = time.Duration(*body.TTL)
	}
	switch {
	case (body.Generation == "") == (body.Session == ""):
		return domain.Errorf(domain.CodeInvalid, `give one of "generation" and "session"`)
	case ttl <= 0 || ttl > maxViewTTL:
		return domain.Errorf(domain.CodeInvalid, `"ttl" must be above 0 and at most 24h`)
	case len(body.Session) > event.MaxLabel:
		return domain.Errorf(domain.CodeInvalid, `"session" is longer than %d bytes`, event.MaxLabel)
	case body.Generation != "":
		if err := domain.CheckID(`"generation"`, body.Generation); err != nil {
			return err
		}
	}
	expires := time.Now().Add(ttl).UTC()
	token := a.Keys.ViewToken(c.caller, access.Scope{Generation: body.Generation, Session: body.Session}, expires)
	return c.respond(http.StatusOK, map[string]any{"token": token, "expires_at": expires})
}
