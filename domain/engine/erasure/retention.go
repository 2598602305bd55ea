package erasure

import (
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// tend resumes erasures, and erases by age. In a cluster, the node that folds the inbox does.
func (x *Eraser) tend(keep time.Duration) {
	pause := time.Minute
	if keep > 0 {
		pause = min(max(keep/10, 200*time.Millisecond), pause)
	}
	for next := time.Now(); x.engine.Crew.Sleep(next, nil); {
		if !x.engine.Leads() {
			next = time.Now().Add(engine.BeatEvery)
			continue
		}
		x.resume()
		if keep > 0 {
			x.complain(x.eraseOlder(time.Now().Add(-keep)))
		}
		next = time.Now().Add(pause)
	}
}

func (x *Eraser) complain(err error) {
	if err != nil && x.engine.Crew.Intake.Err() == nil {
		x.log.Error("an erasure is not finished, and will be tried again", "error", err)
	}
}

func (x *Eraser) eraseOlder(cutoff time.Time) error {
	var after []byte
	for x.engine.Crew.Intake.Err() == nil {
		chains, next, err := x.index.Older(cutoff, after, 8*batchSize)
		if err != nil || len(chains) == 0 {
			return err
		}
		after, chains = next, slices.DeleteFunc(chains, func(chain ledger.Header) bool { return !x.idleSince(chain, cutoff) })
		if len(chains) > 0 {
			x.complain(x.erase(x.engine.Crew.Intake, chains, generation.By{Note: "retention.results"}))
		}
	}
	return nil
}

// idleSince reports whether nothing has happened to a generation since a time, and
// nothing is about to. Age never cancels anything.
func (x *Eraser) idleSince(chain ledger.Header, cutoff time.Time) bool {
	if chain.Generation == "" {
		return true
	}
	s, err := x.engine.Peek(chain.Key())
	if err != nil || !s.Phase().Decided() || s.Last().At.After(cutoff) {
		x.complain(err)
		return false
	}
	actions, err := x.engine.Actions.Of(x.engine.Crew.Intake, s)
	return err == nil &&
		!slices.ContainsFunc(s.Revisions, func(r generation.Revision) bool { return r.At.After(cutoff) }) &&
		!slices.ContainsFunc(actions, func(a action.Action) bool { return !a.AtRest() || a.UpdatedAt.After(cutoff) })
}
