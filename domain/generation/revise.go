package generation

import (
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/ledger"
)

// By is who made a decision.
type By struct {
	// Key is the name of the key, and Actor the person whom its holder named.
	Key   string `json:"key,omitzero"`
	Actor string `json:"actor,omitzero"`
	Note  string `json:"note,omitzero"`
}

// Revision is the commit or the retraction of a version.
type Revision struct {
	Type    ledger.Type `json:"type"`
	Version int         `json:"version"`
	At      time.Time   `json:"at"`
	Source  string      `json:"source,omitzero"`
	Digest  string      `json:"digest,omitzero"`
	Reason  string      `json:"reason,omitzero"`
	Checks  []Check     `json:"checks,omitempty"`
	By
}

// Version is the number of the latest version, whether or not it stands.
func (s State) Version() int {
	if len(s.Revisions) == 0 {
		return 0
	}
	return s.Revisions[len(s.Revisions)-1].Version
}

// Latest refuses a change that does not start from the latest version.
func (s State) Latest(version int) error {
	switch {
	case s.Erased != nil:
		return s.intact()
	case !s.Phase().HasResult():
		return domain.Errorf(domain.CodeConflict, "generation %s has no result: it is %s. To rewrite a draft, open a new generation with this one as its parent", s.Key.ID, s.Phase())
	case version != s.Version():
		return domain.Errorf(domain.CodeConflict, "the latest version of generation %s is %d, not %d", s.Key.ID, s.Version(), version)
	}
	return nil
}

// Revise commits a person's edit, which has passed the guard and validation, as
// the next version. It has no tool calls, so it orders nothing.
type Revise struct {
	At            time.Time
	Base          int
	Output        Result
	PolicyVersion string
	Checks        []Check
	By            By
}

func (c Revise) decide(s State) (*Record, error) {
	if err := s.Latest(c.Base); err != nil {
		return nil, err
	}
	r := s.next(ledger.Committed, c.At)
	result := Result{Version: c.Base + 1, Source: event.SourceHuman, Text: c.Output.Text, JSON: c.Output.JSON}
	result.Digest = result.digest()
	r.Open, r.Version, r.Result, r.By = s.Open, result.Version, &result, c.By
	r.Source, r.PolicyVersion, r.Checks = result.Source, c.PolicyVersion, c.Checks
	return r, nil
}

// Retract takes back the latest version. A repeat changes nothing.
type Retract struct {
	At      time.Time
	Version int
	// By has the reason as its note.
	By By
}

func (c Retract) decide(s State) (*Record, error) {
	if err := s.Latest(c.Version); err != nil || s.Result == nil {
		return nil, err
	}
	r := s.next(ledger.Retracted, c.At)
	r.Version, r.Reason, r.By = c.Version, c.By.Note, By{Key: c.By.Key, Actor: c.By.Actor}
	return r, nil
}

// Flag records the matches in an edit, whether or not the edit passes.
type Flag struct {
	At            time.Time
	Matches       []Match
	PolicyVersion string
}

func (c Flag) decide(s State) (*Record, error) {
	if err := s.intact(); err != nil || len(c.Matches) == 0 {
		return nil, err
	}
	r := s.next(ledger.Matched, c.At)
	r.Policy, r.PolicyVersion, r.Matches = s.Open.Policy, c.PolicyVersion, c.Matches
	return r, nil
}
