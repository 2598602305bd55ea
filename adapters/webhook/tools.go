package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine/dispatch"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/domain/strictjson"
)

// Tools calls the tools that draftgate runs.
type Tools struct {
	Client *Client
}

var _ dispatch.Tools = Tools{}

// order is the body of a call.
type order struct {
	Action     string         `json:"action"`
	Workspace  string         `json:"workspace"`
	Generation string         `json:"generation"`
	Operation  string         `json:"operation"`
	Principal  string         `json:"principal"`
	Tool       string         `json:"tool"`
	Arguments  jsontext.Value `json:"arguments"`
	// A compensation names the action that it undoes, and has that one's result.
	Compensates string         `json:"compensates,omitzero"`
	Result      jsontext.Value `json:"result,omitzero"`
}

// Call implements dispatch.Tools.
func (t Tools) Call(ctx context.Context, run policy.Run, a action.Action, undoes jsontext.Value) action.Outcome {
	url := run.URL
	if a.Compensates != "" {
		url = withKey(run.CompensateURL, a.Compensates)
	}
	body, err := json.Marshal(order{a.ID, a.Workspace, a.Generation, a.Operation, a.Principal, a.Tool, a.Arguments, a.Compensates, undoes})
	if err != nil {
		return action.Outcome{Finding: action.NotSent, Detail: "the call cannot be encoded"}
	}
	reply, err := t.Client.Do(ctx, Call{Method: http.MethodPost, URL: url, Secret: run.Secret, ID: a.ID, Body: body, Traceparent: a.Traceparent})
	if errors.Is(err, ErrNotSent) {
		return action.Outcome{Finding: action.NotSent, Detail: err.Error()}
	} else if err != nil {
		return action.Outcome{Detail: err.Error()}
	}
	o := action.Outcome{Finding: finding(reply.Status), Detail: fmt.Sprintf("the tool answered %d", reply.Status), Result: evidence(reply)}
	if reply.Partial {
		o.Detail += "; only the start of its reply is kept"
	}
	return o
}

// withKey fills in an action's id, which has nothing that a URL would need escaped.
func withKey(url, id string) string { return strings.ReplaceAll(url, "{key}", id) }

func finding(status int) action.Finding {
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests, clientClosedRequest:
		return action.Unclear // these speak of timing, or of an earlier call with this key
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed:
		return action.Barred
	}
	switch status / 100 {
	case 2:
		return action.Done
	case 4:
		return action.Declined
	}
	return action.Unclear
}

// clientClosedRequest is what some proxies report of a call that they have passed on.
const clientClosedRequest = 499

// maxDepth leaves room for the records and views in which a reply is nested.
const maxDepth = 256

// evidence keeps a reply as JSON if it is that, and otherwise as a string.
func evidence(reply Reply) jsontext.Value {
	if len(reply.Body) == 0 {
		return nil
	}
	if value, err := strictjson.Parse(string(reply.Body), maxDepth); err == nil && !reply.Partial {
		return value
	}
	text, _ := jsontext.AppendQuote(nil, reply.Body) // broken characters are replaced
	return text
}

// Status implements dispatch.Tools. Only a clear answer counts: a 404 may mean that
// the call has not arrived yet, or that the URL is wrong.
func (t Tools) Status(ctx context.Context, run policy.Run, a action.Action) action.Outcome {
	reply, err := t.Client.Do(ctx, Call{Method: http.MethodGet, URL: withKey(run.StatusURL, a.ID), Secret: run.Secret, ID: a.ID, Traceparent: a.Traceparent})
	var answer struct {
		Status string         `json:"status"`
		Result jsontext.Value `json:"result"`
	}
	if err != nil || finding(reply.Status) != action.Done || json.Unmarshal(evidence(reply), &answer) != nil {
		return action.Outcome{}
	}
	return action.Outcome{
		Finding: map[string]action.Finding{"succeeded": action.Done, "failed": action.Declined, "pending": action.Pending}[answer.Status],
		Detail:  "the tool's status URL says " + answer.Status, Result: answer.Result,
	}
}
