package checker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/adapters/webhook"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/policy"
)

// ask returns the text of a model's answer, if that is whole.
func (c *Checker) ask(ctx context.Context, rule policy.Guardrail, system, user string) (string, error) {
	u, ok := upstream.Pick(c.upstreams(), rule.Upstream, rule.Model)
	if !ok {
		return "", errors.New("no upstream fits the rule's upstream and model")
	}
	name, path, request := compose(u.API, rule.Model, system, user)
	body, err := encode(request)
	if err != nil {
		return "", err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.URL+path, bytes.NewReader(body))
	if err != nil {
		return "", fmt.Errorf("the URL of upstream %q is not valid", u.Name)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "draftgate")
	// With no value this is not sent. It lets net/http try again when a reused
	// connection turns out to be closed, which is safe for a question.
	req.Header["Idempotency-Key"] = nil
	if u.API == upstream.Anthropic {
		req.Header.Set("Anthropic-Version", "2023-06-01")
	}
	u.Authorize(req.Header)
	resp, err := c.models.Do(req)
	if err != nil {
		return "", fmt.Errorf("upstream %q: %s", u.Name, webhook.Cause(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return "", fmt.Errorf("upstream %q answered with status %d", u.Name, resp.StatusCode)
	}
	return readAnswer(name, io.LimitReader(resp.Body, webhook.MaxReply))
}

// compose sets only what an API requires, since models differ in which other
// parameters they refuse.
func compose(api upstream.API, model, system, user string) (name dialect.Name, path string, body any) {
	type object = map[string]any
	switch api {
	case upstream.Anthropic:
		return dialect.Anthropic, "/v1/messages", object{
			"model": model, "max_tokens": 4096, "system": system, "messages": []object{{"role": "user", "content": user}},
		}
	case upstream.Gemini:
		return dialect.Gemini, "/v1beta/models/" + url.PathEscape(strings.TrimPrefix(model, "models/")) + ":generateContent", object{
			"systemInstruction": object{"parts": []object{{"text": system}}},
			"contents":          []object{{"role": "user", "parts": []object{{"text": user}}}},
		}
	}
	return dialect.OpenAIChat, "/chat/completions", object{
		"model": model, "messages": []object{{"role": "system", "content": system}, {"role": "user", "content": user}},
	}
}

func readAnswer(name dialect.Name, body io.Reader) (string, error) {
	var text strings.Builder
	end, err := dialect.Read(name, body, domain.DefaultLimits(), func(d event.Delta) error {
		if d.Kind == event.Text {
			text.WriteString(d.Text)
		}
		return nil
	})
	switch {
	case err != nil:
		return "", errors.New("the upstream's answer cannot be read")
	case end.Status == event.Completed:
		return text.String(), nil
	case end.Reason == domain.Refused:
		return "", errors.New("the judge refused to answer")
	case end.Reason == domain.Length:
		return "", errors.New("the judge's answer was cut short")
	}
	return "", errors.New("the upstream gave no whole answer")
}
