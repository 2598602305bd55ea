package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
)

// By is recorded with a decision, beside the name of the key. Both are optional.
type By struct {
	// Actor names the person who decides.
	Actor string
	Note  string
}

// from makes r a person's decision, with the fields of its body.
func (r request) from(actor string, body any) request {
	r.header, r.json = http.Header{"Draftgate-Actor": {actor}}, body
	return r
}

// ActionFilter selects actions. Its zero fields select all.
type ActionFilter struct {
	State              action.State
	Generation, CallID string
}

// Actions yields actions, newest first, or those of one generation in the order of
// its calls. It fetches pages as they are needed. An error is the last thing yielded.
func (c *Client) Actions(ctx context.Context, f ActionFilter) iter.Seq2[action.Action, error] {
	r := get("v1", "actions")
	r.query = map[string]string{"state": string(f.State), "generation": f.Generation, "call_id": f.CallID}
	return pages[action.Action](ctx, c, r, "actions")
}

// Action returns an action as it stands, with its history.
func (c *Client) Action(ctx context.Context, id string) (action.Action, error) {
	return call[action.Action](ctx, c, get("v1", "actions", id))
}

// WaitAction returns an action once it is settled or unknown, also across a restart
// of the server. Give ctx a deadline to wait for less.
func (c *Client) WaitAction(ctx context.Context, id string) (a action.Action, err error) {
	r := get("v1", "actions", id)
	r.query = map[string]string{"wait": longPoll}
	for err == nil && !a.AtRest() {
		a, err = insist[action.Action](ctx, c, r)
	}
	return a, err
}

// WaitCall is WaitAction for a model's tool handler, which knows only the generation
// and the call id. If draftgate does not run that call, the code is CodeNotFound.
func (c *Client) WaitCall(ctx context.Context, generation, callID string) (action.Action, error) {
	view, err := c.Wait(ctx, generation)
	if err != nil {
		return action.Action{}, err
	}
	for _, a := range view.Actions {
		if a.CallID == callID {
			found, err := c.WaitAction(ctx, a.ID)
			return found.As(generation), err
		}
	}
	return action.Action{}, domain.Errorf(domain.CodeNotFound, "generation %s is %s, and has no action for the call %.80q", generation, view.State, callID)
}

// Approve lets an action be sent. The digest is the one that came with what the
// person was shown; with any other, or once the action is closed, the code is
// CodeConflict. A repeat is harmless, as for the other decisions.
func (c *Client) Approve(ctx context.Context, id, digest string, by By) (action.Action, error) {
	return c.decide(ctx, id, "approve", by, decision{Digest: digest})
}

// Deny closes an action that waits for approval. The digest may be empty.
func (c *Client) Deny(ctx context.Context, id, digest string, by By) (action.Action, error) {
	return c.decide(ctx, id, "deny", by, decision{Digest: digest})
}

// Resolve says whether an unknown action has succeeded or failed. The result, which
// may be nil, stands in for the tool's reply.
func (c *Client) Resolve(ctx context.Context, id string, outcome action.State, result jsontext.Value, by By) (action.Action, error) {
	return c.decide(ctx, id, "resolve", by, decision{Outcome: outcome, Result: result})
}

// Compensate asks for an action that has succeeded to be undone. It returns that
// action, whose Compensation names the one that does it.
func (c *Client) Compensate(ctx context.Context, id string, by By) (action.Action, error) {
	return c.decide(ctx, id, "compensate", by, decision{})
}

type decision struct {
	Digest  string         `json:"digest,omitzero"`
	Outcome action.State   `json:"outcome,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Note    string         `json:"note,omitzero"`
}

func (c *Client) decide(ctx context.Context, id, verb string, by By, body decision) (action.Action, error) {
	body.Note = by.Note
	return call[action.Action](ctx, c, post("v1", "actions", id, verb).from(by.Actor, body))
}
