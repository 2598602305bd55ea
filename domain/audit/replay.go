// Package audit exports the ledger, verifies an export, and derives a generation
// and its actions again from their records, trusting nothing but their bytes.
package audit

import (
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Finding is how a draft compares with the mark that the ledger has of it.
type Finding string

// The findings.
const (
	// Undecided means that there is no mark yet.
	Undecided Finding = "undecided"
	Matches   Finding = "matches"
	// NotKept means that the draft is shorter: drafts age out, and a crash can lose
	// their tail.
	NotKept Finding = "not_kept"
	Altered Finding = "altered"
	// Erased means that the mark has gone with the content.
	Erased Finding = "erased"
)

// Replay is a generation's view as its records alone give it, and what is wrong
// with them.
type Replay struct {
	generation.View
	Records     int                     `json:"records"`
	Transitions []generation.Transition `json:"transitions"`
	Versions    []generation.Revision   `json:"versions,omitempty"`
	Matches     []generation.Match      `json:"matches,omitempty"`
	// Actions is set by Attach.
	Actions  []Action         `json:"actions,omitempty"`
	Problems []ledger.Problem `json:"problems"`
	// Mark and Differs are set by Compare. Differs says whether the draft that was
	// released differs from the result, and is nil if there is no result.
	Mark    Finding `json:"draft_mark,omitzero"`
	Differs *bool   `json:"draft_differs,omitzero"`

	state generation.State
}

// Refold verifies the records of generation id, folds them, and checks their path
// against the state machine.
func Refold(id string, entries []ledger.Entry) Replay {
	entries = ledger.Mend(entries)
	state, err := generation.Fold(domain.Key{ID: id}, entries)
	r := Replay{
		View: state.View(), Records: len(entries), Transitions: state.History, Versions: state.Revisions, Matches: state.Matches,
		Problems: verify(entries), state: state,
	}
	switch {
	case len(r.Problems) > 0: // the rest would follow from those
	case err != nil:
		r.report(err.Error())
	case state.Key.ID != id || len(entries) != state.Tip.N:
		r.report("the records are not those of generation " + id + " alone")
	case len(state.History) == 0 || state.History[0].State != generation.Received:
		r.report("the history does not begin at received")
	default:
		if err := generation.Walk(generation.Received, state.History[1:]); err != nil {
			r.report(err.Error())
		}
	}
	return r
}

func verify(chain []ledger.Entry) []ledger.Problem {
	v := ledger.Verifier{Excerpt: true}
	for _, e := range chain {
		v.Add(e)
	}
	v.Reach(0)
	return v.Problems
}

// Compare holds the draft that viewers are given against the records.
func (r *Replay) Compare(released draft.Draft) {
	s := r.state
	r.Draft = s.ViewWith(released).Draft
	switch {
	case !s.Phase().Decided():
		r.Mark = Undecided
	case s.Erased != nil:
		r.Mark = Erased
	case released.Mark() == s.Draft:
		r.Mark = Matches
	case released.Cursor() < s.Draft.Cursor:
		r.Mark = NotKept
	default:
		r.Mark = Altered
		r.report("the draft that viewers are given is not the one that it marks")
	}
	// By the ledger's mark, which holds even when the draft is no longer kept.
	if _, same := s.ResultDraft(); s.Result != nil {
		r.Differs = new(!same)
	}
}

// report blames the last record that could be read.
func (r *Replay) report(what string) {
	r.Problems = append(r.Problems, ledger.Problem{Seq: r.state.Tip.Seq, What: what})
}
