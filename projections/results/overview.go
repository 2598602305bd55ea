package results

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
)

// An overview reads no more than this, however much is stored.
const (
	maxOverviewGenerations = 1000
	maxOverviewBytes       = 4 << 20
)

const overviewSlices = 30

// Overview sums up the generations that a workspace opened in a period.
type Overview struct {
	Tally
	Until time.Time `json:"until"`
	// Partial says that the period had too many: Since is where the latest ones begin.
	Partial bool `json:"partial"`
	// Slices cut the time since the oldest generation into equal parts.
	Slices []Tally `json:"slices"`
}

// Overview sums up the latest generations of a period.
func (s *Store) Overview(ctx context.Context, workspace string, since, until time.Time) (Overview, error) {
	page := Page{Workspace: workspace, Since: since, Until: until, Limit: maxOverviewGenerations}
	histories, partial, err := s.histories(ctx, page)
	if err != nil {
		return Overview{}, err
	}
	oldest := since
	if len(histories) > 0 {
		oldest = histories[len(histories)-1][0].At
	}
	if partial {
		since = oldest
	}
	o := Overview{Tally: tally(since, histories), Until: until, Partial: partial}
	step := max(until.Sub(oldest)/overviewSlices, 1)
	var sliced [overviewSlices][]history
	for _, h := range histories {
		i := min(max(h[0].At.Sub(oldest)/step, 0), overviewSlices-1)
		sliced[i] = append(sliced[i], h)
	}
	for i, part := range sliced {
		o.Slices = append(o.Slices, tally(oldest.Add(time.Duration(i)*step), part))
	}
	return o, nil
}

// histories reads a page of generations, newest first, and says whether it left any out.
func (s *Store) histories(ctx context.Context, page Page) (found []history, partial bool, err error) {
	before, err := s.begin(ctx, page)
	if err != nil {
		return nil, false, err
	}
	err = s.view(func(t tables) error {
		size := 0
		for _, h := range t.search(page, []string{anyTerm}, before) {
			if partial = len(found) == page.Limit || size > maxOverviewBytes; partial {
				break
			}
			var steps history
			for _, e := range t.entries(domain.Key{Workspace: page.Workspace, ID: h.id}) {
				var head generation.Head // the content is passed over
				if err := e.Decode(&head, &head.Header); err != nil {
					return err
				}
				steps, size = append(steps, head.Transitions...), size+len(e.Data)
			}
			if len(steps) > 0 {
				found = append(found, steps)
			}
		}
		return nil
	})
	return found, partial && len(found) > 0, err
}
