package engine

import (
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// tend finishes what other requests and nodes have left, and erases by age. In a
// cluster, the node that folds the inbox does.
func (x *Eraser) tend(keep time.Duration) {
	e, pause := x.e, time.Minute
	if keep > 0 {
		pause = min(max(keep/10, 200*time.Millisecond), pause)
	}
	for next := time.Now(); e.sleep(next, nil); {
		if !e.leading.Load() {
			next = time.Now().Add(BeatEvery)
			continue
		}
		x.complain(x.finish(e.intake))
		if keep > 0 {
			x.complain(x.eraseOlder(time.Now().Add(-keep)))
		}
		next = time.Now().Add(pause)
	}
}

func (x *Eraser) complain(err error) {
	if err != nil && x.e.intake.Err() == nil {
		x.e.cfg.Log.Error("an erasure is not finished, and will be tried again", "error", err)
	}
}

func (x *Eraser) eraseOlder(cutoff time.Time) error {
	var after []byte
	for x.e.intake.Err() == nil {
		chains, next, err := x.index.Older(cutoff, after, 8*eraseBatch)
		if err != nil || len(chains) == 0 {
			return err
		}
		after, chains = next, slices.DeleteFunc(chains, func(chain ledger.Header) bool { return !x.idleSince(chain, cutoff) })
		if len(chains) > 0 {
			x.complain(x.erase(x.e.intake, chains, generation.By{Note: "retention.results"}))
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
	s, err := x.e.Peek(chain.Key())
	if err != nil || !s.Phase().Decided() || s.Last().At.After(cutoff) {
		x.complain(err)
		return false
	}
	actions, err := x.e.ActionsOf(x.e.intake, s)
	return err == nil &&
		!slices.ContainsFunc(s.Revisions, func(r generation.Revision) bool { return r.At.After(cutoff) }) &&
		!slices.ContainsFunc(actions, func(a action.Action) bool { return !a.AtRest() || a.UpdatedAt.After(cutoff) })
}
