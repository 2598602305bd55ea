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
		states, err = t.undecided()
		return err
	})
	return states, err
}

func (t tables) undecided() (states []generation.State, err error) {
	err = t.bucket(undecidedTable).ForEach(func(row, stored []byte) error {
		checked(row, stored)
		workspace, id, _ := strings.Cut(string(row), "\x00")
		key := domain.Key{Workspace: workspace, ID: id}
		state, err := generation.Fold(key, t.entries(key))
		states = append(states, state)
		return err
	})
	return states, err
}

// Page selects a stretch of a workspace's list, which runs from new to old.
type Page struct {
	Workspace string
	// Since is inclusive and Until exclusive. Zero sets no bound.
	Since, Until time.Time
	// After is the cursor that came with the page before.
	After string
	Limit int
}

// begin brings the projection up to date, and returns the place before which the
// page lies.
func (s *Store) begin(ctx context.Context, p Page) ([]byte, error) {
	before, err := hex.DecodeString(p.After)
	if err != nil || len(before) != 0 && len(before) != placeLen {
		return nil, domain.Errorf(domain.CodeInvalid, "after must be the next of an earlier page")
	}
	if len(before) == 0 {
		before = []byte{0xFF}
	}
	if until := moment(p.Until); !p.Until.IsZero() && bytes.Compare(until, before) < 0 {
		before = until
	}
	return before, s.Sync(ctx)
}

// Query selects generations, by the time of their opening. Its zero fields select all.
type Query struct {
	Page
	State                         generation.Phase
	Session, Principal, Operation string
}

func (q Query) terms() []string {
	terms := labelTerms('a', q.Operation, q.Session, q.Principal)
	if q.State != "" {
		terms = append(terms, stateTerm(q.State))
	}
	return append(terms, anyTerm)
}

// maxPageBytes ends a page early, so that large results cannot make a huge one.
const maxPageBytes = 8 << 20

// List returns a page of generations, newest first, and a cursor if more may
// follow. It reads each through current, which knows the provisional progress
// that the ledger does not.
func (s *Store) List(ctx context.Context, q Query, current func(domain.Key) (generation.State, error)) (page []generation.View, next string, err error) {
	before, err := s.begin(ctx, q.Page)
	if err != nil {
		return nil, "", err
	}
	for size := 0; ; {
		var hits []hit
		if err := s.view(func(t tables) error { hits = t.search(q.Page, q.terms(), before); return nil }); err != nil {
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

// search walks back from the place before along the first term. Where another term lacks
// a place, it leaps to that term's next, so the rarest of them sets the cost. It finds one
// more than the limit, to tell whether a page follows.
func (t tables) search(q Page, terms []string, before []byte) (hits []hit) {
	c, oldest := t.seeker(indexTable), moment(q.Since)
	// latest returns a term's newest place before a bound, or nil.
	latest := func(term string, bound []byte) (place, name []byte) {
		start := prefix(q.Workspace, term)
		c.Seek(append(start, bound...))
		key, stored := c.Prev()
		if place, ok := bytes.CutPrefix(key, start); ok && bytes.Compare(place, oldest) >= 0 {
			return place, checked(key, stored)
		}
		return nil, nil
	}
	justAfter := func(place []byte) []byte { return append(slices.Clip(place), 0) }
	for len(hits) <= q.Limit {
		place, name := latest(terms[0], before)
		shared := place
		for _, term := range terms[1:] {
			if shared != nil {
				shared, _ = latest(term, justAfter(shared))
			}
		}
		switch {
		case shared == nil:
			return hits
		case bytes.Equal(shared, place):
			hits, before = append(hits, hit{bytes.Clone(place), string(name)}), place
		default:
			before = justAfter(shared)
		}
	}
	return hits
}
