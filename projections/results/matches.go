package results

import (
	"context"
	"encoding/hex"
	"slices"

	"github.com/draftgate/draftgate/domain/generation"
)

// MatchQuery selects matches. Its zero fields select all.
type MatchQuery struct {
	Page
	Generation, Rule, Entity, Action, Stage, Policy string
}

const anyMatchTerm = "!"

func (q MatchQuery) terms() []string {
	return labelTerms('A', q.Generation, q.Rule, q.Entity, q.Action, q.Stage, q.Policy)
}

func (t tables) applyMatches(c *change) {
	t.eachMatch(c, func(place []byte, m generation.FeedMatch, terms []string) {
		t.put(matchesTable, place, encode(m))
		for _, term := range terms {
			t.list(c.Workspace, term, place, "")
		}
	})
}

// eachMatch gives each match a place of its own beside its record's, and its terms in
// the index.
func (tables) eachMatch(c *change, each func(place []byte, m generation.FeedMatch, terms []string)) {
	for i, m := range c.Matches {
		place := slices.Concat(moment(c.At), number(c.Seq<<16|uint64(i)))
		q := MatchQuery{Generation: c.Generation, Rule: m.Rule, Entity: m.Entity, Action: string(m.Action), Stage: string(m.Stage), Policy: c.Policy}
		each(place, generation.FeedMatch{
			ID: hex.EncodeToString(place), At: c.At, Generation: c.Generation, Policy: c.Policy, PolicyVersion: c.PolicyVersion, Match: m,
		}, append(q.terms(), anyMatchTerm))
	}
}

// Matches returns a page of matches, newest first, and a cursor if more follow.
func (s *Store) Matches(ctx context.Context, q MatchQuery) (page []generation.FeedMatch, next string, err error) {
	before, err := s.begin(ctx, q.Page)
	if err != nil {
		return nil, "", err
	}
	err = s.view(func(t tables) error {
		hits := t.search(q.Page, append(q.terms(), anyMatchTerm), before)
		if len(hits) > q.Limit {
			hits, next = hits[:q.Limit], hex.EncodeToString(hits[q.Limit-1].place)
		}
		for _, h := range hits {
			page = append(page, decoded[generation.FeedMatch](t.get(matchesTable, h.place)))
		}
		return nil
	})
	return page, next, err
}
