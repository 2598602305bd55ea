package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/assembly"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
)

// Revise commits a person's edit as the version after base. It is held to the
// current policy like a model's output; if it does not pass, the error is a
// *domain.Fault.
func (e *Engine) Revise(ctx context.Context, key domain.Key, base int, text string, by generation.By) (generation.View, error) {
	s, err := e.State(ctx, key)
	if err == nil {
		err = s.Latest(base)
	}
	if err != nil {
		return generation.View{}, err
	}
	t, err := e.terms(key, s.Open)
	if err != nil {
		return generation.View{}, err
	}
	o, checks, matches := e.vet(ctx, s, t, text)
	if !t.policy.Spec.LogRawMatches {
		matches = generation.WithoutText(matches)
	}
	err = cmp.Or(ctx.Err(), e.amend(ctx, key, generation.Flag{At: time.Now(), Matches: matches, PolicyVersion: t.policy.Version}))
	if err == nil && o.ending != nil {
		err = &o.ending.Fault
	}
	if err == nil {
		err = e.amend(ctx, key, generation.Revise{At: time.Now(), Base: base, Output: o.output, PolicyVersion: t.policy.Version, Checks: checks, By: by})
	}
	if err != nil {
		return generation.View{}, err
	}
	return e.view(ctx, key, Answer{})
}

// vet takes a whole text the way that a model's deltas go.
func (e *Engine) vet(ctx context.Context, s generation.State, t terms, text string) (o outcome, checks []generation.Check, matches []generation.Match) {
	end := event.End{Status: event.Completed}
	o.assembly = assembly.New(t.policy, t.contract.Structured(), &e.cfg.Limits)
	if o.ending = generation.Fail(o.assembly.Add(&event.Delta{Item: event.DefaultItem, Kind: event.Text, Text: text})); o.ending == nil {
		o.output, o.ending = o.assembly.End(&end)
	}
	if rules := t.policy.Callouts(guard.Output); o.ending == nil && len(rules) > 0 {
		verdict := e.consult(ctx, rules, o.question(s.Key, s.Open))
		o.weigh(&verdict, t.policy, end)
		checks, matches = verdict.Checks, verdict.Matches
	}
	o.validate(s.Key, t.contract)
	return o, checks, generation.AddMatches(matches, o.assembly.Matches()...)
}

// Retract takes back the latest version, for the reason in by's note. It closes the
// actions first, so that no crash can leave one pending for a result that is gone.
func (e *Engine) Retract(ctx context.Context, key domain.Key, version int, by generation.By) (generation.View, error) {
	s, err := e.State(ctx, key)
	if err == nil {
		err = s.Latest(version)
	}
	if err == nil {
		err = e.Actions.Withdraw(ctx, s, "retracted", by)
	}
	if err == nil {
		err = e.amend(ctx, key, generation.Retract{At: time.Now(), Version: version, By: by})
	}
	if err != nil {
		return generation.View{}, err
	}
	return e.view(ctx, key, Answer{})
}

// amend adds a record to a generation that is decided, and returns once reads see it.
func (e *Engine) amend(ctx context.Context, key domain.Key, cmd generation.Command) error {
	_, err := work.Detached(ctx, e.Crew.Spawn, func() (generation.State, error) {
		s, err := e.Journal.Generation(e.Crew.Life, key)
		if err == nil {
			s, err = e.Journal.Record(s, cmd)
		}
		if _, edit := cmd.(generation.Revise); edit && err == nil && e.cfg.Observer != nil {
			e.cfg.Observer.Decided(s)
		}
		if err == nil {
			err = e.cfg.Results.Reach(e.Crew.Life, s.Tip.Seq)
		}
		if r := e.find(key); r != nil && err == nil {
			r.forget(s.Tip.Seq) // it has the state before
		}
		return s, err
	})
	return err
}
