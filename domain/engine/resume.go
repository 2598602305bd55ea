package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
)

// policyContent is the content of a ledger.Policy record.
type policyContent struct {
	Name string      `json:"policy"`
	Spec policy.Spec `json:"spec"`
}

func policyHeader(version string) ledger.Header {
	return ledger.Header{Format: ledger.Format, Type: ledger.Policy, At: time.Now().UTC(), PolicyVersion: version, N: 1}
}

// StorePolicy puts a policy's version in the ledger, unless it is there already, so
// that records can name it.
func StorePolicy(ctx context.Context, l Ledger, p *policy.Policy) error {
	head := policyHeader(p.Version)
	data, _, err := ledger.Seal(head, policyContent{p.Name, p.Spec}, newSalt())
	if err == nil {
		_, err = l.Append(ctx, head, data, 0)
	}
	if errors.Is(err, ErrConflict) {
		return nil
	}
	return err
}

func (e *Engine) loadPolicy(ctx context.Context, version string) (*policy.Policy, error) {
	entries, err := e.cfg.Ledger.Load(ctx, policyHeader(version))
	if err != nil {
		return nil, err
	}
	var stored policyContent
	if len(entries) == 0 || json.Unmarshal(entries[0].Data, &stored) != nil {
		return nil, fmt.Errorf("the ledger has no readable record of policy version %s", version)
	}
	return policy.Compile(stored.Name, stored.Spec)
}

// resume makes a runner for each generation that the ledger shows as open. It
// continues under the policy version that it began with, whatever the
// configuration says now.
func (e *Engine) resume(ctx context.Context) error {
	states, err := e.cfg.Results.Undecided()
	if err != nil {
		return err
	}
	versions := map[string]*policy.Policy{}
	for _, p := range e.cfg.Policies.All() {
		versions[p.Version] = p
	}
	for _, s := range states {
		if v := s.PolicyVersion; v != "" && versions[v] == nil {
			if versions[v], err = e.loadPolicy(ctx, v); err != nil {
				return err
			}
		}
		recalled, err := e.cfg.Drafts.Recall(ctx, s)
		if err != nil {
			return err
		}
		r := e.newRunner(s, recalled)
		e.mu.Lock()
		e.runners[s.Key] = r
		e.mu.Unlock()
		r.resume(versions[s.PolicyVersion])
		r.interruptIfLive()
	}
	return nil
}

// resume takes mu. Without a policy, the open had been refused.
func (r *runner) resume(p *policy.Policy) {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.opened)
	t, err := terms{}, domain.Errorf(domain.CodeInvalid, "the server stopped while it was refusing this generation's open event")
	if p != nil {
		t, err = r.e.termsUnder(p, r.key, r.state.Open)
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
