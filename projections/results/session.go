package results

import (
	"bytes"
	"context"
	"math"

	"github.com/draftgate/draftgate/domain"
)

// Unfinished names those of a session's generations, newest first, that are open or
// have an action that is not settled. It reads only indexes, so a long session is cheap.
// The action may have been reopened by a later generation.
func (s *Store) Unfinished(ctx context.Context, workspace, session string) (keys []domain.Key, err error) {
	q := Query{Page: Page{Workspace: workspace, Limit: math.MaxInt}, Session: session}
	before, err := s.begin(ctx, q.Page)
	if err != nil {
		return nil, err
	}
	err = s.view(func(t tables) error {
		for _, h := range t.search(q.Page, q.terms()[:1], before) {
			if key := (domain.Key{Workspace: workspace, ID: h.id}); t.unfinished(key) {
				keys = append(keys, key)
			}
		}
		return nil
	})
	return keys, err
}

func (t tables) unfinished(key domain.Key) bool {
	found, start := t.get(undecidedTable, generationKey(key)) != nil, orderKey(key, "")
	t.scan(awaitedTable, start, func(order, _ []byte) {
		id := string(bytes.TrimPrefix(order, start))
		found = found || t.get(outboxTable, order) != nil || t.get(unsettledTable, nameKey(key.Workspace, id)) != nil
	})
	return found
}
