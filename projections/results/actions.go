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

const anyActionTerm = "?*"

func actionStateTerm(s action.State) string { return "?" + string(s) }

func nameKey(workspace, name string) []byte { return append(prefix(workspace), name...) }

func orderKey(key domain.Key, id string) []byte { return append(prefix(key.Workspace, key.ID), id...) }

func isActionRegister(name string) bool { return strings.HasPrefix(name, "act_") }

func (t tables) keepInRegister(h ledger.Header, e ledger.Entry) {
	t.put(recordsTable, number(e.Seq), e.Data)
	t.put(registersTable, append(prefix(h.Workspace, h.Register), number(e.Seq)...), nil)
}

func (t tables) register(workspace, name string) (entries []ledger.Entry) {
	start := prefix(workspace, name)
	t.scan(registersTable, start, func(key, _ []byte) { entries = append(entries, t.entry(key[len(start):])) })
	return entries
}

// action returns one with only its id, and no place, if there is none.
func (t tables) action(workspace, id string) (a action.Action, place []byte) {
	row := t.get(actionsTable, nameKey(workspace, id))
	if row == nil {
		return action.Action{ID: id}, nil
	}
	return decoded[action.Action](row[placeLen:]), bytes.Clone(row[:placeLen])
}

// refoldRegister is applyTombstone for a register.
func (t tables) refoldRegister(h ledger.Header, tombstone ledger.Entry) {
	var ids []string // each begins with its register's name
	t.scan(actionsTable, nameKey(h.Workspace, h.Register), func(key, _ []byte) { ids = append(ids, string(key[len(h.Workspace)+1:])) })
	for _, id := range ids {
		a, place := t.action(h.Workspace, id)
		terms := []string{anyActionTerm, actionStateTerm(a.State)}
		for _, claim := range a.Claims {
			terms = append(terms, labelTerms('x', claim.CallID)...)
		}
		for _, term := range terms {
			t.unlist(h.Workspace, term, place)
		}
		t.delete(actionsTable, nameKey(h.Workspace, id))
	}
	for _, e := range ledger.Mend(append(t.register(h.Workspace, h.Register), tombstone)) {
		if r, err := action.Decode(e); err == nil && r.Chain() == h.Chain() { // an audit names any other
			if t.keepInRegister(h, e); r.Type == ledger.Action {
				t.applyAction(r)
			}
		}
	}
}

func (t tables) applyAction(r action.Record) {
	r = r.Quoting(func(id string) action.Action { a, _ := t.action(r.Workspace, id); return a })
	for _, id := range r.Touches() {
		key := nameKey(r.Workspace, id)
		before, place := t.action(r.Workspace, id)
		if place == nil {
			place = placeOf(r.Header, r.Seq)
			t.list(r.Workspace, anyActionTerm, place, id)
		}
		a := action.Evolve(before, r)
		t.put(actionsTable, key, slices.Concat(place, encode(a)))
		if a.State != before.State {
			t.unlist(r.Workspace, actionStateTerm(before.State), place)
			t.list(r.Workspace, actionStateTerm(a.State), place, id)
		}
		if a.State.Settled() {
			t.delete(unsettledTable, key)
		} else {
			t.put(unsettledTable, key, nil)
		}
		if r.Claimant != "" {
			t.delete(outboxTable, orderKey(domain.Key{Workspace: r.Workspace, ID: r.Claimant}, id))
			for _, term := range labelTerms('x', r.CallID) {
				t.list(r.Workspace, term, place, id)
			}
		}
		for _, claim := range a.Claims {
			t.fulfil(domain.Key{Workspace: r.Workspace, ID: claim.Generation}, a)
		}
	}
}

// applyOrders makes a committed generation await its actions. Those of an erased one
// were entered long ago, and may have succeeded.
func (t tables) applyOrders(c *change) {
	for _, id := range c.ActionIDs {
		t.put(awaitedTable, orderKey(c.Key(), id), moment(c.At))
	}
	for _, id := range c.ActionIDs {
		if !c.Bare {
			t.put(outboxTable, orderKey(c.Key(), id), nil)
			continue
		}
		a, _ := t.action(c.Workspace, id)
		t.fulfil(c.Key(), a)
	}
}

// fulfil lists a generation as executed once it awaits no action.
func (t tables) fulfil(key domain.Key, a action.Action) {
	if a.SucceededAt().IsZero() {
		return
	}
	row, committed := t.row(generationKey(key)), t.get(awaitedTable, orderKey(key, a.ID))
	undoneBefore := func(s action.Step) bool {
		return s.State == action.Compensated && bytes.Compare(moment(s.At), committed) < 0
	}
	if row == nil || committed == nil || slices.ContainsFunc(a.History, undoneBefore) {
		return
	}
	t.delete(awaitedTable, orderKey(key, a.ID))
	others := orderKey(key, "")
	if next, _ := t.bucket(awaitedTable).Cursor().Seek(others); !bytes.HasPrefix(next, others) {
		t.unlist(key.Workspace, stateTerm(generation.Committed), row[:placeLen])
		t.list(key.Workspace, stateTerm(generation.Executed), row[:placeLen], key.ID)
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
	var entries []ledger.Entry
	err := s.view(func(t tables) error { entries = t.register(workspace, name); return nil })
	if err == nil {
		err = g.Fold(entries)
	}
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
