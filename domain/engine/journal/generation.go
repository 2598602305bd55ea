package journal

import (
	"context"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Record decides a command, stores the outcome, and returns the state after it.
func (j *Journal) Record(s generation.State, cmd generation.Command) (generation.State, error) {
	var sent *generation.Record
	err := j.Persist(func() (err error) {
		s, err = j.Generation(j.life, s.Key)
		return err
	}, func() (err error) {
		if sent != nil && s.Tip.Hash == sent.Hash {
			return nil
		}
		if sent, err = generation.Decide(s, cmd); sent == nil {
			return Final(err)
		}
		if sent.Seq, err = j.Store(sent, sent.Header, s.Tip.Seq); err == nil {
			s = generation.Evolve(s, *sent)
		}
		return err
	})
	return s, err
}

// Generation folds a generation from the ledger itself.
func (j *Journal) Generation(ctx context.Context, key domain.Key) (generation.State, error) {
	entries, err := j.Records(ctx, key)
	if err != nil {
		return generation.State{Key: key}, err
	}
	return generation.Fold(key, entries)
}

// Records returns a generation's records from the ledger itself.
func (j *Journal) Records(ctx context.Context, key domain.Key) ([]ledger.Entry, error) {
	return j.Load(ctx, ledger.Header{Workspace: key.Workspace, Generation: key.ID})
}
