package results

import (
	"bytes"
	"context"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Has implements engine.Results.
func (s *Store) Has(key domain.Key) (known bool, err error) {
	err = s.view(func(t tables) error {
		known = t.get(generationsTable, generationKey(key)) != nil
		return nil
	})
	return known, err
}

// State implements engine.Results.
func (s *Store) State(key domain.Key) (generation.State, error) {
	var entries []ledger.Entry
	if err := s.view(func(t tables) error { entries = t.entries(key); return nil }); err != nil {
		return generation.State{}, err
	}
	if len(entries) == 0 {
		return generation.State{}, generation.NotFound(key)
	}
	return generation.Fold(key, entries)
}

// Undecided implements engine.Results.
func (s *Store) Undecided() (states []generation.State, err error) {
	err = s.view(func(t tables) error {
		return t.bucket(undecidedTable).ForEach(func(row, stored []byte) error {
			checked(row, stored)
			workspace, id, _ := strings.Cut(string(row), "\x00")
			key := domain.Key{Workspace: workspace, ID: id}
			state, err := generation.Fold(key, t.entries(key))
			states = append(states, state)
			return err
		})
	})
	return states, err
}

// Query selects generations. Its zero fields select all.
type Query struct {
	Workspace                     string
	State                         generation.Phase
	Session, Principal, Operation string
	// Since (inclusive) and Until (exclusive) bound the time of opening.
	Since, Until time.Time
	// After is the cursor that came with the page before.
	After string
	Limit int
}

// maxPageBytes ends a page early, so that large results cannot make a huge one.
const maxPageBytes = 8 << 20

// List returns a page of generations, newest first, and a cursor if more may
// follow. It reads each through current, which knows the provisional progress
// that the ledger does not.
func (s *Store) List(ctx context.Context, q Query, current func(domain.Key) (generation.State, error)) (page []generation.View, next string, err error) {
	before, err := hex.DecodeString(q.After)
	if err != nil || len(before) != 0 && len(before) != placeLen {
		return nil, "", domain.Errorf(domain.CodeInvalid, "after must be the next of an earlier page")
	}
	if until := moment(q.Until); !q.Until.IsZero() && (len(before) == 0 || bytes.Compare(until, before) < 0) {
		before = until
	}
	if err := s.sync(ctx); err != nil {
		return nil, "", err
	}
	for size := 0; ; {
		var hits []hit
		if err := s.view(func(t tables) error { hits = t.search(q, before, q.Limit+1); return nil }); err != nil {
			return nil, "", err
		}
		for _, h := range hits {
			if len(page) == q.Limit || size > maxPageBytes {
				return page, hex.EncodeToString(before), nil
			}
			state, err := current(domain.Key{Workspace: q.Workspace, ID: h.id})
			if err != nil {
				return nil, "", err
			}
			if before = h.place; q.State == "" || state.Phase() == q.State {
				page, size = append(page, state.View()), size+state.Size()
			}
		}
		if len(hits) <= q.Limit {
			return page, "", nil
		}
	}
}

type hit struct {
	place []byte
	id    string
}

// search walks back from the place before (or the newest, if that is empty) along
// the term that is likely to be rarest, and looks each hit up under the others.
func (t tables) search(q Query, before []byte, limit int) (hits []hit) {
	terms := labelTerms(q.Operation, q.Session, q.Principal)
	if q.State != "" {
		terms = append(terms, stateTerm(q.State))
	}
	if len(terms) == 0 {
		terms = []string{anyTerm}
	}
	if len(before) == 0 {
		before = []byte{0xFF}
	}
	start := prefix(q.Workspace, terms[0])
	oldest := slices.Concat(start, moment(q.Since))
	c := t.bucket(indexTable).Cursor()
	c.Seek(slices.Concat(start, before))
	for key, stored := c.Prev(); len(hits) < limit && bytes.Compare(key, oldest) >= 0; key, stored = c.Prev() {
		place := key[len(start):]
		lacks := func(term string) bool { return t.get(indexTable, append(prefix(q.Workspace, term), place...)) == nil }
		if !slices.ContainsFunc(terms[1:], lacks) {
			hits = append(hits, hit{bytes.Clone(place), string(checked(key, stored))})
		}
	}
	return hits
}
