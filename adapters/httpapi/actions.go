package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/strictjson"
	"github.com/draftgate/draftgate/projections/results"
)

func (c *call) action() action.Ref {
	return action.Ref{Workspace: c.caller.Workspace, ID: c.r.PathValue("id")}
}

func (a *API) listActions(c *call) (err error) {
	p := c.params()
	q := results.ActionQuery{Page: p.page(c.caller.Workspace), CallID: p.Get("call_id")}
	if state := p.Get("state"); state != "" {
		q.State, err = action.ParseState(state)
	}
	wait := p.wait()
	if err = cmp.Or(err, p.err); err != nil {
		return err
	}
	if c.key.ID = p.Get("generation"); readers.Admit(c.caller) != nil {
		return a.listOutcomes(c, q, wait)
	}
	var page []action.Action
	var next string
	if c.key.ID != "" {
		page, err = a.actionsOf(c, q, wait)
	} else {
		page, next, err = a.Results.Actions(c.r.Context(), q)
	}
	if err != nil {
		return err
	}
	for i := range page {
		page[i] = page[i].Public()
	}
	return c.respondPage("actions", page, next)
}

// outcome is what a relay key learns of an action. The rest can tell of other
// callers, since retries share an action and an approval names earlier ones.
type outcome struct {
	ID     string         `json:"id"`
	CallID string         `json:"call_id"`
	Tool   string         `json:"tool"`
	State  action.State   `json:"state"`
	Result jsontext.Value `json:"result,omitzero"`
	Error  string         `json:"error,omitzero"`
}

// listOutcomes serves a relay key, for a generation that it has asked for itself.
func (a *API) listOutcomes(c *call, q results.ActionQuery, wait time.Duration) error {
	var state generation.State
	if domain.CheckID("generation", c.key.ID) == nil {
		var err error
		if state, err = a.Engine.State(c.r.Context(), c.key); err != nil && !domain.Is(err, domain.CodeNotFound) {
			return err
		}
	}
	if state.Relay != c.caller.Name {
		return domain.Errorf(domain.CodeForbidden, "the key %s needs ?generation= with one that it has asked for through the gateway; for other actions it needs one of %v", c.caller.Name, readers.Roles)
	}
	actions, err := a.actionsOf(c, q, wait)
	if err != nil {
		return err
	}
	var page []outcome
	for _, x := range actions {
		page = append(page, outcome{x.ID, x.CallID, x.Tool, x.State, x.Result, x.Error})
	}
	return c.respondPage("actions", page, "")
}

// actionsOf lists one generation's actions, all in one page and in the order of its
// calls. A wait holds until it is decided and they are settled or unknown, so that a
// tool handler needs one request.
func (a *API) actionsOf(c *call, q results.ActionQuery, wait time.Duration) ([]action.Action, error) {
	if err := domain.CheckID("generation", c.key.ID); err != nil {
		return nil, err
	}
	ctx, done := a.patient(c)
	defer done()
	until := time.Now().Add(wait)
	state, err := a.Engine.State(c.r.Context(), c.key)
	if err == nil && wait > 0 && !state.Phase().Decided() {
		if _, err = a.Engine.View(ctx, c.key, wait); err == nil {
			state, err = a.Engine.State(c.r.Context(), c.key)
		}
	}
	if domain.Is(err, domain.CodeNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	actions, err := a.Engine.Actions.Of(c.r.Context(), state)
	actions = slices.DeleteFunc(actions, func(x action.Action) bool { return q.CallID != "" && x.CallID != q.CallID })
	for i := 0; i < len(actions) && wait > 0 && err == nil; i++ {
		actions[i], err = a.Engine.Actions.Action(ctx, actions[i].Ref(), time.Until(until))
		actions[i] = actions[i].As(c.key.ID)
	}
	return slices.DeleteFunc(actions, func(x action.Action) bool { return q.State != "" && x.State != q.State }), err
}

func (a *API) showAction(c *call) error {
	return a.longPoll(c, func(ctx context.Context, wait time.Duration) (any, error) {
		found, err := a.Engine.Actions.Action(ctx, c.action(), wait)
		return found.Public(), err
	})
}

// decision is the body of approve, deny and compensate.
type decision struct {
	Digest string `json:"digest"`
	Note   string `json:"note"`
}

// decide reads a body that has a note, and carries out the command made from it.
func (a *API) decide(c *call, body any, note *string, command func(generation.By) (action.Command, error)) error {
	if err := c.decode(body, a.Limits.Event); err != nil {
		return err
	}
	by, err := c.by(*note)
	if err != nil {
		return err
	}
	cmd, err := command(by)
	if err != nil {
		return err
	}
	after, err := a.Engine.Actions.Act(c.r.Context(), c.action(), cmd)
	return c.respondWith(http.StatusOK, after.Public(), err)
}

func (a *API) approve(c *call) error {
	var body decision
	return a.decide(c, &body, &body.Note, func(by generation.By) (action.Command, error) {
		if body.Digest == "" {
			return nil, domain.Errorf(domain.CodeInvalid, `"digest" is needed: send the one that was shown with the description`)
		}
		return action.Approve{Digest: body.Digest, By: by}, nil
	})
}

func (a *API) deny(c *call) error {
	var body decision
	return a.decide(c, &body, &body.Note, func(by generation.By) (action.Command, error) {
		return action.Deny{Digest: body.Digest, By: by}, nil
	})
}

func (a *API) resolve(c *call) error {
	var body struct {
		Outcome action.State   `json:"outcome"`
		Result  jsontext.Value `json:"result"`
		Note    string         `json:"note"`
	}
	return a.decide(c, &body, &body.Note, func(by generation.By) (cmd action.Command, err error) {
		if body.Result != nil {
			if body.Result, err = strictjson.Parse(string(body.Result), a.Limits.JSONDepth); err != nil {
				return nil, domain.Errorf(domain.CodeInvalid, `"result" is %v`, err)
			}
		}
		return action.Resolve{AskedAt: time.Now(), Outcome: body.Outcome, Result: body.Result, By: by}, nil
	})
}

func (a *API) compensate(c *call) error {
	var body decision
	return a.decide(c, &body, &body.Note, func(by generation.By) (action.Command, error) {
		return action.Compensate{Digest: body.Digest, By: by}, a.Engine.Actions.CanCompensate(c.action())
	})
}
