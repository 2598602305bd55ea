// Package catalog holds the rules for keys and saved policies.
//
// The catalog is one chain of the ledger. [State.Decide] says whether a [Change]
// may be made, and [State.Apply] folds one that is stored.
package catalog

import (
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
)

// Ref names a key or a policy.
type Ref struct {
	Workspace string `json:"workspace"`
	Name      string `json:"name"`
}

// Kind says what a change does.
type Kind string

// The kinds of change.
const (
	KeyCreated  Kind = "key_created"
	KeyPinned   Kind = "key_pinned"
	KeyRevoked  Kind = "key_revoked"
	PolicySaved Kind = "policy_saved"
)

// Change is the content of a record.
type Change struct {
	Kind Kind `json:"change"`
	Of   Ref  `json:"of"`
	// By is who made it, with a key of ByWorkspace.
	By          generation.By `json:"by"`
	ByWorkspace string        `json:"by_workspace"`

	// Key and TokenHash are those of a new key.
	Key       Key    `json:"key,omitzero"`
	TokenHash string `json:"token_sha256,omitzero"`
	// Pin is a key's policy from now on. Empty is none.
	Pin string `json:"pin,omitzero"`

	// Version, YAML and Spec are those of a saved policy.
	Version string      `json:"version,omitzero"`
	YAML    string      `json:"yaml,omitzero"`
	Spec    policy.Spec `json:"spec,omitzero"`
}

// Record is a change as the ledger has it.
type Record struct {
	ledger.Header
	ledger.Stored
	Change
}

// StoredKey is a key that was made through the API.
type StoredKey struct {
	Key
	TokenHash            string
	CreatedAt, RevokedAt time.Time
}

// Version is one save of a policy.
type Version struct {
	Version string    `json:"version"`
	At      time.Time `json:"at"`
	Key     string    `json:"key"`
	Actor   string    `json:"actor"`
	YAML    string    `json:"yaml"`
}

// SavedPolicy is a policy's latest content, and every save, oldest first.
type SavedPolicy struct {
	Spec     policy.Spec
	Versions []Version
}

// Latest is the save that applies.
func (p SavedPolicy) Latest() Version { return p.Versions[len(p.Versions)-1] }

// State is the fold of the chain. The zero value is an empty catalog.
type State struct {
	Tip      ledger.Tip
	Keys     map[Ref]StoredKey
	Policies map[Ref]SavedPolicy
}

// Next is the header of the chain's next record.
func (s *State) Next(at time.Time) ledger.Header {
	h := s.Tip.Next(ledger.Catalog, at)
	h.Workspace, h.Register = domain.DefaultWorkspace, "catalog"
	return h
}

// Decide reports whether a change needs a record. A repeat needs none.
func (s *State) Decide(c Change, by Key) (needed bool, err error) {
	if c.Kind == PolicySaved {
		return s.decideSave(c, by)
	}
	if by.Policy != "" { // or it could free itself
		return false, domain.Errorf(domain.CodeForbidden, "the key %s is pinned to a policy; managing keys needs an admin key that is not", by.Name)
	}
	if !by.Manages(c.Of.Workspace) {
		return false, domain.Errorf(domain.CodeForbidden, "the key %s manages only the workspace %s; this needs an admin key of the workspace %s", by.Name, by.Workspace, domain.DefaultWorkspace)
	}
	key, exists := s.Keys[c.Of]
	switch revoked := !key.RevokedAt.IsZero(); {
	case c.Kind == KeyCreated && exists:
		return false, domain.Errorf(domain.CodeConflict, "the name %s is taken; records name their key, so a name is never used twice", c.Of.Name)
	case c.Kind == KeyCreated:
		_, err := c.Key.Check()
		return err == nil, err
	case !exists:
		return false, domain.Errorf(domain.CodeNotFound, "there is no key %.128q", c.Of.Name)
	case c.Kind == KeyRevoked:
		return !revoked, nil
	case revoked:
		return false, domain.Errorf(domain.CodeConflict, "the key %s is revoked", c.Of.Name)
	}
	return key.Policy != c.Pin, nil
}

func (s *State) decideSave(c Change, by Key) (bool, error) {
	old, exists := s.Policies[c.Of]
	if !by.Own() && (reachesOut(c.Spec) || reachesOut(old.Spec)) {
		return false, domain.Errorf(domain.CodeForbidden,
			"an external rule or a tool's run makes the server call out and read its secrets; only the server's own admin key may save or replace such a policy")
	}
	return !exists || old.Latest().YAML != c.YAML, nil
}

// reachesOut reports whether a policy names a URL or a secret.
func reachesOut(spec policy.Spec) bool {
	for _, tool := range spec.Tools {
		if tool.Run != nil {
			return true
		}
	}
	return slices.ContainsFunc(spec.Guardrails, func(g policy.Guardrail) bool { return g.Type == policy.TypeExternal })
}

// Apply folds the chain's next record.
func (s *State) Apply(r Record) {
	if s.Keys == nil {
		s.Keys, s.Policies = map[Ref]StoredKey{}, map[Ref]SavedPolicy{}
	}
	s.Tip = r.Tip(r.Header)
	key := s.Keys[r.Of]
	switch r.Kind {
	case KeyCreated:
		key = StoredKey{Key: r.Change.Key, TokenHash: r.TokenHash, CreatedAt: r.At}
	case KeyPinned:
		key.Policy = r.Pin
	case KeyRevoked:
		key.RevokedAt = r.At
	case PolicySaved:
		s.Policies[r.Of] = SavedPolicy{r.Spec, append(s.Policies[r.Of].Versions, Version{r.Version, r.At, r.By.Key, r.By.Actor, r.YAML})}
		return
	}
	s.Keys[r.Of] = key
}
