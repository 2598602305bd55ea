package httpapi

import (
	"net/http"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain"
	rules "github.com/draftgate/draftgate/domain/catalog"
)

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
