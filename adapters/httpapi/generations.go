package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/projections/results"
)

// viewTokenGrace lets a page that reloads show a draft for a while after its end.
const viewTokenGrace = 15 * time.Minute

func (a *API) open(c *call) error {
	var body struct {
		ID *string `json:"id"`
		event.Open
	}
	if err := c.decode(&body, a.Limits.Event); err != nil {
		return err
	}
	if body.ID == nil {
		body.ID = new(uuid.Must(uuid.NewV7()).String())
	}
	c.key.ID = *body.ID
	if err := cmp.Or(domain.CheckID("the id", c.key.ID), body.Check()); err != nil {
		return err
	}
	view, created, err := a.begin(c, body.Open)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if created {
		status = http.StatusCreated
		c.w.Header().Set("Location", "/v1/generations/"+c.key.ID)
	}
	return c.respond(status, struct {
		generation.View
		ViewToken string `json:"view_token"`
	}{view, a.Keys.ViewToken(c.caller, access.Scope{Generation: c.key.ID}, time.Now().Add(a.Limits.Lifetime+viewTokenGrace))})
}

// begin opens the call's generation, under the policy to which its key is pinned.
func (a *API) begin(c *call, fields event.Open) (view generation.View, created bool, err error) {
	if fields.Policy, err = c.caller.PolicyFor(fields.Policy); err != nil {
		return view, false, err
	}
	fields.Trace(c.r.Header.Get("Traceparent"))
	return a.Engine.Open(c.r.Context(), c.key, fields)
}

func (a *API) show(c *call) error {
	return a.longPoll(c, func(ctx context.Context, wait time.Duration) (any, error) {
		return a.Engine.View(ctx, c.key, wait)
	})
}

func (a *API) cancel(c *call) error {
	by, err := c.by("")
	if err != nil {
		return err
	}
	view, err := a.Engine.Cancel(c.r.Context(), c.key, by)
	if err != nil {
		return err
	}
	if readers.Admit(c.caller) != nil {
		view = view.ForViewer()
	}
	return c.respond(http.StatusOK, view)
}

func (a *API) history(c *call) error {
	state, err := a.Engine.State(c.r.Context(), c.key)
	return c.respondWith(http.StatusOK, map[string]any{"transitions": state.History, "versions": state.Revisions}, err)
}

func (a *API) list(c *call) (err error) {
	p := c.params()
	q := results.Query{Page: p.page(c.caller.Workspace), Session: p.Get("session"), Principal: p.Get("principal"), Operation: p.Get("operation")}
	if state := p.Get("state"); state != "" {
		q.State, err = generation.ParsePhase(state)
	}
	if err = cmp.Or(err, p.err); err != nil {
		return err
	}
	views, next, err := a.Results.List(c.r.Context(), q, a.Engine.Peek)
	if err != nil {
		return err
	}
	return c.respondPage("generations", views, next)
}
