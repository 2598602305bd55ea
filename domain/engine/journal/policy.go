package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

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
	if err := Put(ctx, l, policyHeader(p.Version), policyContent{p.Name, p.Spec}, 0); !errors.Is(err, ErrConflict) {
		return err
	}
	return nil
}

// Policy returns a version of a policy from the ledger, or nil for the version "".
func (j *Journal) Policy(ctx context.Context, version string) (*policy.Policy, error) {
	if known, ok := j.policies.Load(version); ok {
		return known.(*policy.Policy), nil
	} else if version == "" {
		return nil, nil
	}
	entries, err := j.Load(ctx, policyHeader(version))
	if err != nil {
		return nil, err
	}
	var stored policyContent
	if len(entries) == 0 || json.Unmarshal(entries[0].Data, &stored) != nil {
		return nil, fmt.Errorf("the ledger has no readable record of policy version %s", version)
	}
	p, err := policy.Compile(stored.Name, stored.Spec)
	if err == nil {
		j.policies.Store(version, p)
	}
	return p, err
}
