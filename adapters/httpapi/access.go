package httpapi

import (
	"errors"
	"net/http"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/catalog"
	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/domain"
	rules "github.com/draftgate/draftgate/domain/catalog"
	"github.com/draftgate/draftgate/domain/event"
)

const meRoute = "GET /v1/me"

// maxSmallBody bounds a body that holds a few names.
const maxSmallBody = 64 << 10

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

// author reads the body of a change, and says who makes it.
func (c *call) author(body any, limit int) (catalog.Author, error) {
	by, err := c.by("")
	if err == nil {
		err = c.decode(body, limit)
	}
	return catalog.Author{Key: c.caller.Key, Actor: by.Actor}, err
}

func (c *call) respondWith(status int, body any, err error) error {
	if err != nil {
		return err
	}
	return c.respond(status, body)
}

func (c *call) namedKey() rules.Ref {
	return rules.Ref{Workspace: c.r.URL.Query().Get("workspace"), Name: c.r.PathValue("name")}
}

func (a *API) listKeys(c *call) error {
	return c.respond(http.StatusOK, map[string]any{"keys": a.Catalog.Keys(c.caller.Key)})
}

func (a *API) createKey(c *call) error {
	var key access.Key
	by, err := c.author(&key, maxSmallBody)
	if err != nil {
		return err
	}
	view, err := a.Catalog.CreateKey(c.r.Context(), by, key)
	return c.respondWith(http.StatusCreated, view, err)
}

func (a *API) pinKey(c *call) error {
	const absent = "\x00"
	body := struct {
		Policy string `json:"policy"`
	}{absent}
	by, err := c.author(&body, maxSmallBody)
	if err != nil {
		return err
	} else if body.Policy == absent {
		return domain.Errorf(domain.CodeInvalid, `"policy" is needed: a policy's name, or "" for none`)
	}
	view, err := a.Catalog.PinKey(c.r.Context(), by, c.namedKey(), body.Policy)
	return c.respondWith(http.StatusOK, view, err)
}

func (a *API) revokeKey(c *call) error {
	by, err := c.author(&struct{}{}, maxSmallBody)
	if err != nil {
		return err
	}
	view, err := a.Catalog.RevokeKey(c.r.Context(), by, c.namedKey())
	return c.respondWith(http.StatusOK, view, err)
}

func (a *API) listPolicies(c *call) error {
	return c.respond(http.StatusOK, map[string]any{"policies": a.Catalog.Policies(c.caller.Workspace)})
}

func (a *API) showPolicy(c *call) error {
	view, err := a.Catalog.Policy(c.caller.Workspace, c.r.PathValue("name"))
	return c.respondWith(http.StatusOK, view, err)
}

func (a *API) savePolicy(c *call) error {
	var body struct {
		YAML *string `json:"yaml"`
		Base string  `json:"base"`
	}
	by, err := c.author(&body, a.Limits.Event)
	if err != nil {
		return err
	} else if body.YAML == nil {
		return domain.Errorf(domain.CodeInvalid, `"yaml" is needed: the policy's text`)
	}
	view, err := a.Catalog.SavePolicy(c.r.Context(), by, c.r.PathValue("name"), *body.YAML, body.Base)
	return c.respondWithLine(view, err)
}

func (a *API) reload(c *call) error {
	restart, err := a.Reload(c.r.Context())
	return c.respondWithLine(map[string]any{"status": "reloaded", "restart_needed": restart}, err)
}

// respondWithLine gives a mistake in YAML its line, for an editor to show.
func (c *call) respondWithLine(body any, err error) error {
	if mistake, ok := errors.AsType[*config.Error](err); ok {
		return c.respond(http.StatusBadRequest, map[string]any{
			"error": map[string]any{"code": domain.CodeInvalid, "message": err.Error(), "line": mistake.Line},
		})
	}
	return c.respondWith(http.StatusOK, body, err)
}
