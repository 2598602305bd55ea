package httpapi

import (
	"net/http"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
)

// foreignCursor belongs to no draft, so its viewer gets a replacement.
const foreignCursor = -1

// sessionDraft sends the draft of a session's newest generation that is still under way.
func (a *API) sessionDraft(c *call) error {
	req, err := c.draftRequest()
	if err != nil {
		return err
	}
	if c.key.ID, err = a.underWay(c, c.r.PathValue("session")); err != nil {
		return err
	} else if c.key.ID == "" {
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	// A cursor does not say which of the session's drafts it counts.
	if req.from > 0 {
		req.from = foreignCursor
	}
	return a.sendDraft(c, req)
}

// underWay finds the newest generation that is open or has an unsettled action, if any.
func (a *API) underWay(c *call, session string) (string, error) {
	keys, err := a.Results.Unfinished(c.r.Context(), c.caller.Workspace, session)
	for _, key := range keys {
		s, err := a.Engine.Peek(key)
		if err != nil || !action.Final(s.Status(draft.Draft{})) {
			return key.ID, err
		}
	}
	return "", err
}
