package engine

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/policy"
)

// policyAt returns a version of a policy, whatever the configuration says now.
func (e *Engine) policyAt(ctx context.Context, s generation.State) (*policy.Policy, error) {
	if p, err := e.cfg.Policies.In(s.Key.Workspace, s.Open.Policy); err == nil && p.Version == s.PolicyVersion {
		return p, nil
	}
	return e.Journal.Policy(ctx, s.PolicyVersion)
}

// resume takes up the actions and the open generations that no living node holds.
// Those that had a connection end as interrupted.
func (e *Engine) resume(ctx context.Context) error {
	if err := cmp.Or(e.sync(ctx), e.resumeActions(ctx)); err != nil {
		return err
	}
	states, err := e.cfg.Results.Undecided()
	var adopting errgroup.Group
	adopting.SetLimit(32)
	for _, s := range states {
		if s.Live && e.alive(s.Node) || e.find(s.Key) != nil {
			continue
		}
		adopting.Go(func() error {
			r, err := e.adopt(ctx, s)
			if r != nil {
				r.interruptIfLive()
			}
			return err
		})
	}
	return cmp.Or(adopting.Wait(), err)
}

// adopt makes a runner for an open generation, unless it has one. It continues under
// the policy version that it began with.
func (e *Engine) adopt(ctx context.Context, s generation.State) (*runner, error) {
	p, err := e.policyAt(ctx, s)
	if err != nil {
		return nil, err
	}
	recalled, err := e.cfg.Drafts.Recall(ctx, s)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	if e.runners[s.Key] != nil {
		e.mu.Unlock()
		return nil, nil
	}
	r := e.newRunner(s, recalled)
	r.mu.Lock() // nobody else can have it yet
	defer r.mu.Unlock()
	e.runners[s.Key] = r
	e.mu.Unlock()
	r.resume(p)
	return r, nil
}

// resume gets no policy if the open had been refused.
func (r *runner) resume(p *policy.Policy) {
	close(r.opened)
	t, err := terms{}, domain.Errorf(domain.CodeInvalid, "the server stopped while it was refusing this generation's open event")
	if p != nil {
		t, err = r.e.termsUnder(p, r.key, r.state.Open), nil
	}
	r.setUp(r.state.Open, t)
	r.hear(r.state.OpenedAt())
	if r.live = r.state.Live; r.live && r.recalled.Cursor() > 0 {
		r.step(generation.Buffered, r.began)
	}
	if err != nil {
		r.refuse(nil, err, r.began)
	}
	r.show()
}
