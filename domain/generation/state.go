package generation

import (
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/ledger"
)

// State is what the ledger says of one generation. With only its Key set, it is
// the state before the first record.
type State struct {
	Key           domain.Key
	Open          event.Open
	PolicyVersion string
	Live          bool
	History       []Transition
	Matches       []Match
	Charge        Charge

	// These are set by the decision.
	LastSeq    int64
	Draft      draft.Mark
	Provider   Provider
	Violations []string
	Result     *Result

	// Tip is the last record, on which the next one must build.
	Tip Tip
}

// Tip is the end of a chain of records.
type Tip struct {
	N    int
	Hash string
	Seq  uint64
}

// Exists reports whether the generation has been opened.
func (s State) Exists() bool { return s.Tip.N > 0 }

// Last is the latest transition.
func (s State) Last() Transition {
	if len(s.History) == 0 {
		return Transition{State: Received}
	}
	return s.History[len(s.History)-1]
}

// Phase is the state of the machine.
func (s State) Phase() Phase { return s.Last().State }

// OpenedAt is the time of the first transition.
func (s State) OpenedAt() time.Time {
	if len(s.History) == 0 {
		return time.Time{}
	}
	return s.History[0].At
}

// Status is the state as viewers are told it, beside the draft that they have.
func (s State) Status(d draft.Draft) draft.Status {
	last := s.Last()
	return draft.Status{State: string(last.State), Cursor: d.Cursor(), Reason: last.Reason, Detail: last.Detail}
}

// Evolve applies a record. It refuses nothing: the record has already happened.
func Evolve(s State, r Record) State {
	s.Key = r.Key()
	s.Tip = Tip{N: r.N, Hash: r.Hash, Seq: r.Seq}
	s.History = slices.Concat(s.History, r.Transitions)
	s.Live = s.Live || r.Live
	s.Matches = slices.Concat(s.Matches, r.Matches)
	switch r.Type {
	case ledger.Opened:
		s.Open, s.PolicyVersion, s.Charge = r.Open, r.PolicyVersion, r.Charge
	case ledger.Committed, ledger.Ended:
		s.LastSeq, s.Draft, s.Provider = r.LastSeq, r.Draft, r.Provider
		s.Violations, s.Result, s.Charge = r.Violations, r.Result, r.Charge
	}
	return s
}

// Fold derives a generation's state from its stored records.
func Fold(key domain.Key, entries []ledger.Entry) (State, error) {
	s := State{Key: key}
	for _, e := range entries {
		r, err := Decode(e)
		if err != nil {
			return s, err
		}
		s = Evolve(s, r)
	}
	return s, nil
}
