package httpapi

import (
	"net/http"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// erase takes no note, since a tombstone is kept for ever.
func (a *API) erase(c *call) error {
	by, err := c.by("")
	if err != nil {
		return err
	}
	view, err := a.Eraser.Generation(c.r.Context(), c.key, by)
	return c.respondWith(http.StatusOK, view, err)
}

func (a *API) erasePrincipal(c *call) error {
	var body struct {
		Principal string `json:"principal"`
	}
	if err := c.decode(&body, a.Limits.Event); err != nil {
		return err
	}
	if body.Principal == "" || len(body.Principal) > event.MaxLabel {
		return domain.Errorf(domain.CodeInvalid, `"principal" is needed, of at most %d bytes: whose generations to erase`, event.MaxLabel)
	}
	by, err := c.by("")
	if err != nil {
		return err
	}
	ids, err := a.Eraser.Principal(c.r.Context(), c.caller.Workspace, body.Principal, by)
	return c.respondWith(http.StatusOK, map[string][]string{"erased": ids}, err)
}
