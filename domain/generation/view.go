package generation

import (
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/ledger"
)

// View is a generation as callers see it.
type View struct {
	ID          string        `json:"id"`
	State       Phase         `json:"state"`
	Reason      domain.Reason `json:"reason,omitzero"`
	Detail      string        `json:"detail,omitzero"`
	Violations  []string      `json:"violations,omitempty"`
	CancelledBy By            `json:"cancelled_by,omitzero"`
	// NextSeq is the event from which a producer resends.
	NextSeq       int64             `json:"next_seq"`
	Policy        string            `json:"policy,omitzero"`
	PolicyVersion string            `json:"policy_version,omitzero"`
	Session       string            `json:"session,omitzero"`
	Principal     string            `json:"principal,omitzero"`
	PromptVersion string            `json:"prompt_version,omitzero"`
	Operation     string            `json:"operation,omitzero"`
	Parent        string            `json:"parent,omitzero"`
	Source        string            `json:"source,omitzero"`
	Metadata      map[string]string `json:"metadata,omitempty"`
	Provider
	CreatedAt time.Time  `json:"created_at,omitzero"`
	UpdatedAt time.Time  `json:"updated_at,omitzero"`
	Draft     *DraftView `json:"draft,omitzero"`
	Result    *Result    `json:"result,omitzero"`
	// Retracted is set in place of Result while no version stands.
	Retracted *Revision    `json:"retracted,omitzero"`
	Actions   []ActionView `json:"actions,omitempty"`
	Erased    *Erasure     `json:"erased,omitzero"`
}

// ActionView is an action as its generation shows it.
type ActionView struct {
	ID          string `json:"id"`
	CallID      string `json:"call_id"`
	Tool        string `json:"tool"`
	State       string `json:"state"`
	Description string `json:"description"`
	Digest      string `json:"digest"`
}

// DraftView is a draft in one piece. Its Text includes a refusal.
type DraftView struct {
	Cursor    int    `json:"cursor"`
	Text      string `json:"text"`
	Reasoning string `json:"reasoning,omitzero"`
}

// View shows the state, without a draft.
func (s State) View() View {
	last, o := s.Last(), s.Open
	v := View{
		ID: s.Key.ID, State: last.State, Reason: last.Reason, Detail: last.Detail, Violations: s.Violations, CancelledBy: s.CancelledBy,
		Policy: o.Policy, PolicyVersion: s.PolicyVersion, Session: o.Session, Principal: o.Principal,
		PromptVersion: o.PromptVersion, Operation: o.Operation, Parent: o.Parent, Source: o.Source, Metadata: o.Metadata,
		Provider: s.Provider, CreatedAt: s.OpenedAt(), UpdatedAt: last.At, Result: s.Result, Actions: s.Actions, Erased: s.Erased,
	}
	if n := len(s.Revisions); n > 0 && s.Revisions[n-1].Type == ledger.Retracted {
		v.Retracted = &s.Revisions[n-1]
	}
	if s.Exists() {
		v.NextSeq = s.LastSeq + 1
	}
	return v
}

// ViewWith shows the state with its draft.
func (s State) ViewWith(d draft.Draft) View {
	v := s.View()
	v.Draft = &DraftView{Cursor: d.Cursor(), Text: d.Text(event.Text, event.Refusal), Reasoning: d.Text(event.Reasoning)}
	return v
}

// ForViewer keeps only what a draft's frames would tell.
func (v View) ForViewer() View {
	return View{ID: v.ID, State: v.State, Reason: v.Reason, Detail: v.Detail, NextSeq: v.NextSeq, Draft: v.Draft}
}

// ResultDraft rebuilds the draft from the first version, if the two say the same.
func (s State) ResultDraft() (draft.Draft, bool) {
	if s.Original == nil {
		return draft.Draft{}, false
	}
	d := s.Original.Draft()
	return d, d.Mark() == s.Draft
}

// Size is about how many bytes of content the state's view has.
func (s State) Size() (n int) {
	for key, value := range s.Open.Metadata {
		n += len(key) + len(value)
	}
	if r := s.Result; r != nil {
		n += len(r.Text) + len(r.JSON) + len(r.Reasoning)
		for _, call := range r.ToolCalls {
			n += len(call.Arguments)
		}
	}
	return n
}
