package checker

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/draftgate/draftgate/adapters/webhook"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

// question is the body of an external call. Every member is always there.
type question struct {
	Generation string                `json:"generation"`
	Workspace  string                `json:"workspace"`
	Policy     string                `json:"policy"`
	Rule       string                `json:"rule"`
	Stage      guard.Stage           `json:"stage"`
	Text       string                `json:"text"`
	Reasoning  string                `json:"reasoning"`
	ToolCalls  []generation.ToolCall `json:"tool_calls"`
	Session    string                `json:"session"`
	Principal  string                `json:"principal"`
	Metadata   map[string]string     `json:"metadata"`
	Sources    []string              `json:"sources"`
}

func (c *Checker) external(ctx context.Context, rule policy.Guardrail, q callout.Question) (callout.Answer, error) {
	body, err := encode(question{
		Generation: q.Key.ID, Workspace: q.Key.Workspace, Policy: q.Open.Policy, Rule: rule.Name, Stage: q.Stage,
		Text: q.Text, Reasoning: q.Reasoning, ToolCalls: q.ToolCalls,
		Session: q.Open.Session, Principal: q.Open.Principal, Metadata: q.Open.Metadata, Sources: q.Open.Sources,
	})
	if err != nil {
		return callout.Answer{}, err
	}
	reply, err := c.hooks.Do(ctx, webhook.Call{Method: http.MethodPost, URL: rule.URL, Secret: rule.Secret, ID: "check_" + uuid.NewString(), Body: body})
	if err != nil {
		return callout.Answer{}, err
	}
	return readVerdict(reply)
}

func readVerdict(reply webhook.Reply) (callout.Answer, error) {
	var verdict struct {
		Flagged *bool    `json:"flagged"`
		Matches []string `json:"matches"`
	}
	var err error
	switch {
	case reply.Status/100 != 2:
		err = fmt.Errorf("the checker answered with status %d", reply.Status)
	case reply.Partial:
		err = fmt.Errorf("the checker's answer broke off, or is longer than %d bytes", webhook.MaxReply)
	case json.Unmarshal(event.Trim(reply.Body), &verdict) != nil || verdict.Flagged == nil:
		err = errors.New(`the checker's answer is not {"flagged": true or false, "matches": [text, ...]}`)
	case !*verdict.Flagged && len(verdict.Matches) > 0:
		err = errors.New("the checker's answer has matches, but is not flagged")
	default:
		return callout.Answer{Flagged: *verdict.Flagged, Matches: verdict.Matches}, nil
	}
	return callout.Answer{}, err
}

// encode drops the encoder's own error, which may quote the value.
func encode(value any) ([]byte, error) {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return nil, errors.New("the question cannot be written as JSON")
	}
	return data, nil
}
