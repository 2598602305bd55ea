package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"time"
)

func (a *API) overview(c *call) error {
	p := c.params()
	window := param(p, "window", "a duration above zero, such as 1h", func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if d <= 0 {
			err = errors.ErrUnsupported
		}
		return d, err
	})
	if p.err != nil {
		return p.err
	}
	now := time.Now().UTC()
	overview, err := a.Results.Overview(c.r.Context(), c.caller.Workspace, now.Add(-cmp.Or(window, time.Hour)), now)
	return c.respondWith(http.StatusOK, overview, err)
}
