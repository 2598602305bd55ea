package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
)

// consult asks the checkers of all rules side by side.
func (e *Engine) consult(ctx context.Context, rules []policy.Guardrail, q callout.Question) callout.Verdict {
	replies := make([]callout.Reply, len(rules))
	var asking sync.WaitGroup
	for i, rule := range rules {
		reply, q := &replies[i], q.For(rule)
		if reply.Rule = rule; q.Empty() {
			continue
		}
		asking.Go(func() {
			began := time.Now()
			ctx, cancel := context.WithTimeout(ctx, time.Duration(rule.Timeout))
			defer cancel()
			reply.Answer, reply.Err = e.cfg.Checker.Check(ctx, rule, q)
			if reply.Took = time.Since(began); reply.Err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				reply.Err = fmt.Errorf("no answer within %v", rule.Timeout)
			}
		})
	}
	asking.Wait()
	return callout.Weigh(q, replies)
}

// Screen holds a request to the input rules of the policy that fields names, and
// masks inputs in place. It records nothing: OpenLive and RecordScreening do.
func (e *Engine) Screen(ctx context.Context, key domain.Key, fields event.Open, inputs []callout.Input) (s callout.Screening, err error) {
	p, err := e.cfg.Policies.In(key.Workspace, fields.Policy)
	if err != nil {
		return s, err
	}
	fields.Policy = p.Name
	s.Mask(p.Guard, p.Name, inputs, e.cfg.Limits.HoldBack)
	rules := p.Callouts(guard.Input)
	if s.Fault != nil || len(rules) == 0 {
		return s, nil
	}
	verdict := e.consult(ctx, rules, callout.Question{Key: key, Open: fields, Stage: guard.Input, Text: callout.Join(inputs)})
	if verdict.Fault == nil {
		local := len(s.Matches)
		s.Mask(verdict.Masks, p.Name, inputs, e.cfg.Limits.HoldBack)
		callout.Credit(s.Matches[local:])
		verdict.Confirm(callout.Question{Text: callout.Join(inputs)})
	}
	s.Matches, s.Checks, s.Fault = generation.AddMatches(s.Matches, verdict.Matches...), verdict.Checks, cmp.Or(s.Fault, verdict.Fault)
	// A checker cut off by its caller is not one that is down.
	return s, ctx.Err()
}

// RecordScreening stores the matches and the cost of a request that makes no
// generation, such as one for embeddings. The key's id must be a fresh one.
func (e *Engine) RecordScreening(key domain.Key, fields event.Open, s callout.Screening, charge generation.Charge) error {
	p, err := e.cfg.Policies.In(key.Workspace, fields.Policy)
	if err != nil || len(s.Matches) == 0 && charge.Tokens == 0 {
		return err
	}
	var rec generation.Record
	rec.Header = ledger.Tip{}.Next(ledger.Screened, time.Now())
	rec.Workspace, rec.Register, rec.PolicyVersion = key.Workspace, "request-"+key.ID, p.Version
	rec.Policy, rec.Node, rec.Charge, rec.Matches = p.Name, e.node(), charge, s.Matches
	if !p.Spec.LogRawMatches {
		rec.Matches = generation.WithoutText(s.Matches)
	} else if len(s.Matches) > 0 {
		rec.Principal = fields.Principal // by which their text can be erased
	}
	_, err = e.Journal.Store(&rec, rec.Header, 0)
	return err
}
