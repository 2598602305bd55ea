package httpapi

import (
	"errors"
	"net/http"

	"github.com/draftgate/draftgate/domain"
)

func (a *API) revise(c *call) error {
	var body struct {
		Base int     `json:"base"`
		Text *string `json:"text"`
		Note string  `json:"note"`
	}
	if err := c.decode(&body, a.Limits.Event); err != nil {
		return err
	}
	if body.Base < 1 || body.Text == nil {
		return domain.Errorf(domain.CodeInvalid, `an edit needs "text", and as "base" the version that it changes`)
	}
	by, err := c.by(body.Note)
	if err != nil {
		return err
	}
	view, err := a.Engine.Revise(c.r.Context(), c.key, body.Base, *body.Text, by)
	if fault, ok := errors.AsType[*domain.Fault](err); ok {
		return c.respond(http.StatusUnprocessableEntity, map[string]any{"error": struct {
			domain.Error
			Violations []string `json:"violations,omitempty"`
		}{domain.Error{Code: domain.Code(fault.Reason), Message: fault.Detail}, fault.Violations}})
	} else if err != nil {
		return err
	}
	return c.respond(http.StatusCreated, view)
}

func (a *API) retract(c *call) error {
	var body struct {
		Version int    `json:"version"`
		Reason  string `json:"reason"`
	}
	if err := c.decode(&body, a.Limits.Event); err != nil {
		return err
	}
	if body.Version < 1 {
		return domain.Errorf(domain.CodeInvalid, `"version" is needed: the one to take back`)
	}
	by, err := c.by(body.Reason)
	if err != nil {
		return err
	}
	view, err := a.Engine.Retract(c.r.Context(), c.key, body.Version, by)
	return c.respondWith(http.StatusOK, view, err)
}
