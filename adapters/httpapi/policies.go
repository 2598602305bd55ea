package httpapi

import (
	"errors"
	"net/http"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/domain"
)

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
