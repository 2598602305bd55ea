package action

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Record is one decision about one action.
type Record struct {
	Head
	Content
	ledger.Stored
}

// Head is the half of a record that holds nothing a user or a model wrote. It is
// enough to keep an effect from being repeated.
type Head struct {
	ledger.Header
	Action string `json:"action"`
	// State is empty if the record leaves it as it is.
	State State `json:"state,omitzero"`
	Lasting
	// Digest is set by a record that opens or reopens the action.
	Digest string `json:"digest,omitzero"`
	// Claimant is a generation whose order the record takes in.
	Claimant string `json:"claimant,omitzero"`
	// Compensates is set in every record of a compensation.
	Compensates string  `json:"compensates,omitzero"`
	Attempt     Attempt `json:"attempt,omitzero"`
	Withdrawn   bool    `json:"withdrawn,omitzero"`
	Notified    string  `json:"notified,omitzero"`
}

// Content is the half of a record that can be erased.
type Content struct {
	ledger.Tombstone
	Detail string `json:"detail,omitzero"`
	Call   *Call  `json:"call,omitzero"`
	// CallID is the claimant's name for the call.
	CallID string         `json:"call_id,omitzero"`
	By     generation.By  `json:"by,omitzero"`
	Result jsontext.Value `json:"result,omitzero"`
}

// Seal encodes the record and sets its Hash.
func (r *Record) Seal(salt ledger.Salt) (data []byte, err error) {
	data, r.Hash, err = ledger.Seal(r.Head, r.Content, salt)
	return data, err
}

// Decode reads a stored record.
func Decode(e ledger.Entry) (r Record, err error) {
	r.Seq = e.Seq
	err = e.Decode(&r, &r.Header)
	if r.Bare = e.Bare(); r.Bare {
		r.fillBare()
	}
	return r, err
}

// Touches lists the actions that the record changes.
func (r Record) Touches() []string {
	if r.Type == ledger.Erased {
		return r.erased()
	}
	if r.Compensates != "" && r.State != "" {
		return []string{r.Action, r.Compensates}
	}
	return []string{r.Action}
}

// Evolve applies a record to one of the actions that it touches, which before its
// first record has only its ID. It refuses nothing: the record has already happened.
func Evolve(a Action, r Record) Action {
	a.Workspace, a.UpdatedAt = r.Workspace, r.At
	step := Step{State: r.State, At: r.At, Detail: r.Detail, PolicyVersion: r.PolicyVersion, By: r.By}
	if a.ID == r.Compensates {
		if a.Compensation = (Link{ID: r.Action, State: r.State}); r.State == Succeeded {
			step.State, step.Detail = Compensated, fmt.Sprintf("undone by %s", r.Action)
			a.State, a.History = Compensated, append(slices.Clip(a.History), step)
		}
		return a
	}
	if r.Digest != "" {
		if a.Round++; a.Round == 1 {
			a.CreatedAt = r.At
		}
		a.Digest, a.Attempt, a.Withdrawn = r.Digest, Attempt{}, false
	}
	if r.Call != nil {
		a.Call, a.Erased = *r.Call, r.Bare
	}
	if r.Claimant != "" {
		a.Claims = append(slices.Clip(a.Claims), Claim{r.Claimant, r.CallID, a.Round})
	}
	if r.Attempt.Number > 0 {
		a.Attempt = r.Attempt
	}
	if r.Notified != "" {
		a.Notified = append(slices.Clip(a.Notified), r.Notified)
	}
	if r.Withdrawn {
		step.State, a.Withdrawn = cmp.Or(r.State, a.State), true
	}
	if r.State != "" {
		if a.State, a.Result, a.Error = r.State, r.Result, ""; r.State.Void() || r.State == Unknown {
			a.Error = r.Detail
		}
	}
	if step.State != "" {
		a.History = append(slices.Clip(a.History), step)
	}
	return a
}
