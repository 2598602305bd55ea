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
	Node          string
	Relay         string
	History       []Transition
	Matches       []Match
	Charge        Charge

	// These are set by the decision.
	LastSeq     int64
	Draft       draft.Mark
	Provider    Provider
	Violations  []string
	CancelledBy By
	Orders      []Order
	// Result is the version that stands, if any, and Original the model's own.
	Result, Original *Result
	Revisions        []Revision
	// Erased is set once the content is gone, and with it most of the above.
	Erased *Erasure

	// Actions come from the registers, and are not part of the fold.
	Actions []ActionView

	// Tip is the last record, on which the next one must build.
	Tip ledger.Tip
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
	status := draft.Status{State: string(last.State), Cursor: d.Cursor(), Reason: last.Reason, Detail: last.Detail}
	for _, a := range s.Actions {
		status.Actions = append(status.Actions, draft.Action{ID: a.ID, CallID: a.CallID, Tool: a.Tool, State: a.State})
	}
	return status
}

// Evolve applies a record. It refuses nothing: the record has already happened.
func Evolve(s State, r Record) State {
	s.Key = r.Key()
	s.Tip = r.Tip(r.Header)
	s.History = slices.Concat(s.History, r.steps())
	if r.Live {
		s.Live, s.Node = true, r.Node
	}
	s.Matches = slices.Concat(s.Matches, r.Matches)
	switch {
	case r.Type == ledger.Opened:
		s.Open, s.PolicyVersion, s.Relay, s.Charge = r.Open, r.PolicyVersion, r.Relay, r.Charge
	case r.Type == ledger.Erased:
		s.Erased = &Erasure{At: r.At, By: r.By}
	case len(r.Transitions) > 0:
		s.LastSeq, s.Draft, s.Provider, s.Charge = r.LastSeq, r.Draft, r.Provider, r.Charge
		s.Violations, s.CancelledBy, s.Original, s.Orders = r.Violations, r.By, r.Result, r.orders()
	}
	if r.Type == ledger.Committed || r.Type == ledger.Retracted {
		revision := Revision{Type: r.Type, Version: r.Version, At: r.At, Reason: r.Reason, Checks: r.Checks, By: r.By}
		if s.Result = r.Result; r.Result != nil {
			revision.Source, revision.Digest = r.Result.Source, r.Result.Digest
		}
		s.Revisions = append(slices.Clip(s.Revisions), revision)
	}
	return s
}

// Fold derives a generation's state from its stored records.
func Fold(key domain.Key, entries []ledger.Entry) (State, error) {
	s := State{Key: key}
	for _, e := range ledger.Mend(entries) {
		r, err := Decode(e)
		if err != nil {
			return s, err
		}
		s = Evolve(s, r)
	}
	return s, nil
}
