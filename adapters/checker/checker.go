// Package checker gets the verdicts of the guardrails that call out: from a signed
// HTTP call, or from a model that judges by a rubric or against sources.
//
// Whatever is not plainly a verdict is an error. Errors go into a generation's
// history, so they quote no content, secret or URL.
package checker

import (
	"context"
	"fmt"
	"net/http"

	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/adapters/webhook"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/policy"
)

// Checker is safe for concurrent use.
type Checker struct {
	hooks     *webhook.Client
	models    *http.Client
	upstreams func() []upstream.Upstream
}

var _ engine.Checker = (*Checker)(nil)

// New makes a Checker whose judges answer through the upstreams that are in force.
func New(upstreams func() []upstream.Upstream) *Checker {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	// A redirect would carry the upstream's key to wherever it points.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Checker{webhook.NewClient(), &http.Client{Transport: transport, CheckRedirect: stay}, upstreams}
}

// Close drops idle connections.
func (c *Checker) Close() {
	c.hooks.Close()
	c.models.CloseIdleConnections()
}

// Check implements engine.Checker.
func (c *Checker) Check(ctx context.Context, rule policy.Guardrail, q callout.Question) (callout.Answer, error) {
	switch rule.Type {
	case policy.TypeExternal:
		return c.external(ctx, rule, q)
	case policy.TypeJudge:
		return c.judge(ctx, rule, q)
	case policy.TypeGrounding:
		return c.ground(ctx, rule, q)
	}
	return callout.Answer{}, fmt.Errorf("a rule of type %s does not call out", rule.Type)
}
