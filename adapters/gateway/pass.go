package gateway

import (
	"cmp"
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/gateway/reply"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
)

// The requests in this file have no generated text in their answer, and so make no
// generation.

func (c *call) models() error {
	if err := c.route(); err != nil {
		return err
	}
	status, body, err := c.fetch("")
	if err == nil {
		c.respond(status, body)
	}
	return err
}

func (c *call) count() error { return c.pass(false) }
func (c *call) embed() error { return c.pass(true) }

// pass relays a request behind the input rules.
func (c *call) pass(charged bool) (err error) {
	for _, step := range []func() error{c.read, c.route, c.screen} {
		if err := step(); err != nil {
			return err
		}
	}
	var reserved reservation
	if charged {
		if reserved, err = c.reserve(0, 0); err != nil {
			return err
		}
	}
	var status int
	var body []byte
	if fault := c.screening.Fault; fault != nil {
		err = inputProblem(fault)
	} else {
		status, body, err = c.fetch(c.request.Body())
	}
	spent := generation.Charge{}
	if status == http.StatusOK && reserved.account != nil {
		usage := cmp.Or(gjson.GetBytes(body, "usage").Raw, gjson.GetBytes(body, "usageMetadata").Raw)
		spent = generation.Charge{Key: reserved.Key, Tokens: cmp.Or(reported(usage), reserved.Tokens)}
	}
	reserved.settle(spent.Tokens)
	if err = cmp.Or(c.Engine.RecordScreening(c.key, c.fields, c.screening, spent), err); err == nil {
		c.respond(status, body)
	}
	return err
}

// inputProblem says why the input rules stopped a request.
func inputProblem(fault *domain.Fault) *reply.Problem {
	p := reply.ProblemOf(generation.View{Reason: fault.Reason, Detail: fault.Detail})
	if fault.Reason == domain.LimitExceeded {
		p.Status = http.StatusRequestEntityTooLarge
	}
	return p
}

// fetch returns the whole answer of the first upstream that has one.
func (c *call) fetch(request string) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(c.r.Context(), c.Limits.IdleTimeout)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	for i, u := range c.upstreams {
		resp, err := c.ask(ctx, u, c.r.Method, c.r.URL.Path, c.query(), request)
		if err == nil {
			body, err = readAll(resp.Body, c.Limits.Request)
			_ = resp.Body.Close()
		}
		if i < len(c.upstreams)-1 && (err != nil || worthAnother(resp.StatusCode)) {
			continue
		} else if err != nil {
			return 0, nil, unreachable(u)
		}
		copyHeaders(c.w.Header(), resp.Header, responseHeaders, u.Key)
		// Written anew, the JSON has no escape that could hide the key.
		answer := jsontext.Value(body)
		if resp.StatusCode/100 == 3 || answer.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
			return 0, nil, refusedBy(u, resp.StatusCode)
		}
		return resp.StatusCode, []byte(reply.HideKey(string(answer), u.Key)), nil
	}
	panic("gateway: a request without an upstream")
}
