package results

import (
	"bytes"
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

const anyActionTerm = "?"

func actionStateTerm(s action.State) string { return "?" + string(s) }

func nameKey(workspace, name string) []byte { return append(prefix(workspace), name...) }

func orderKey(key domain.Key, id string) []byte { return append(prefix(key.Workspace, key.ID), id...) }

// applyAction takes the record's place, which becomes that of an action that it opens.
func (t tables) applyAction(r action.Record, place []byte) {
	t.put(registersTable, nameKey(r.Workspace, r.Register), encode(r.Tip(r.Header)))
	for _, id := range r.Touches() {
		key, place := nameKey(r.Workspace, id), place
		entry := func(term string) []byte { return append(prefix(r.Workspace, term), place...) }
		before := action.Action{ID: id}
		if row := t.get(actionsTable, key); row != nil {
			place, before = bytes.Clone(row[:placeLen]), decoded[action.Action](row[placeLen:])
		} else {
			t.put(indexTable, entry(anyActionTerm), []byte(id))
		}
		a := action.Evolve(before, r)
		t.put(actionsTable, key, slices.Concat(place, encode(a)))
		if a.State != before.State {
			t.delete(indexTable, entry(actionStateTerm(before.State)))
			t.put(indexTable, entry(actionStateTerm(a.State)), []byte(id))
		}
		if a.State.Settled() {
			t.delete(unsettledTable, key)
		} else {
			t.put(unsettledTable, key, nil)
		}
		if r.Claimant != "" {
			t.delete(outboxTable, orderKey(domain.Key{Workspace: r.Workspace, ID: r.Claimant}, id))
			for _, term := range labelTerms('x', r.CallID) {
				t.put(indexTable, entry(term), []byte(id))
			}
		}
		if !a.SucceededAt().IsZero() {
			for _, claim := range a.Claims {
				t.fulfil(domain.Key{Workspace: r.Workspace, ID: claim.Generation}, id)
			}
		}
	}
}

// fulfil lists a generation as executed once it awaits no action.
func (t tables) fulfil(key domain.Key, id string) {
	row := t.get(generationsTable, generationKey(key))
	if row == nil || t.get(awaitedTable, orderKey(key, id)) == nil {
		return
	}
	t.delete(awaitedTable, orderKey(key, id))
	others := orderKey(key, "")
	if next, _ := t.bucket(awaitedTable).Cursor().Seek(others); !bytes.HasPrefix(next, others) {
		t.delete(indexTable, append(prefix(key.Workspace, stateTerm(generation.Committed)), row[:placeLen]...))
		t.put(indexTable, append(prefix(key.Workspace, stateTerm(generation.Executed)), row[:placeLen]...), []byte(key.ID))
	}
}

// encode takes what was decoded from a record, and so cannot fail.
func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

func decoded[T any](data []byte) (v T) {
	if json.Unmarshal(data, &v) != nil {
		panic("a row is missing or cannot be read")
	}
	return v
}

// Register implements engine.Results.
func (s *Store) Register(workspace, name string) (*action.Register, error) {
	g := action.NewRegister(workspace, name)
	err := s.view(func(t tables) error {
		start := nameKey(workspace, name)
		if tip := t.get(registersTable, start); tip != nil {
			g.Tip = decoded[ledger.Tip](tip)
		}
		// An action's id begins with its register's name.
		t.scan(actionsTable, start, func(_, row []byte) {
			a := decoded[action.Action](row[placeLen:])
			g.Actions[a.ID] = a
		})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Action implements engine.Results.
func (s *Store) Action(ref action.Ref) (a action.Action, err error) {
	err = s.view(func(t tables) error {
		row := t.get(actionsTable, nameKey(ref.Workspace, ref.ID))
		if row == nil {
			return action.NotFound(ref.ID)
		}
		a = decoded[action.Action](row[placeLen:])
		return nil
	})
	return a, err
}

// Unsettled implements engine.Results.
func (s *Store) Unsettled() (actions []action.Ref, outbox []domain.Key, err error) {
	err = s.view(func(t tables) error {
		t.scan(unsettledTable, nil, func(key, _ []byte) {
			workspace, id, _ := strings.Cut(string(key), "\x00")
			actions = append(actions, action.Ref{Workspace: workspace, ID: id})
		})
		t.scan(outboxTable, nil, func(key, _ []byte) {
			names := strings.Split(string(key), "\x00")
			outbox = append(outbox, domain.Key{Workspace: names[0], ID: names[1]})
		})
		return nil
	})
	return actions, outbox, err
}

// ActionQuery selects actions. Its zero fields select all.
type ActionQuery struct {
	Page
	State  action.State
	CallID string
}

// Actions returns a page of actions, newest first, and a cursor if more follow.
func (s *Store) Actions(ctx context.Context, q ActionQuery) (page []action.Action, next string, err error) {
	before, err := s.begin(ctx, q.Page)
	if err != nil {
		return nil, "", err
	}
	terms := labelTerms('x', q.CallID)
	if q.State != "" {
		terms = append(terms, actionStateTerm(q.State))
	}
	err = s.view(func(t tables) error {
		size := 0
		for _, h := range t.search(q.Page, append(terms, anyActionTerm), before) {
			if len(page) == q.Limit || size > maxPageBytes {
				next = hex.EncodeToString(before)
				break
			}
			row := t.get(actionsTable, nameKey(q.Workspace, h.id))
			page, size, before = append(page, decoded[action.Action](row[placeLen:])), size+len(row), h.place
		}
		return nil
	})
	return page, next, err
}
