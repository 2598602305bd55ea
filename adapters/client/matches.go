package client

import (
	"context"
	"iter"
	"time"

	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
)

// MatchFilter selects matches. Its zero fields select all.
type MatchFilter struct {
	Policy, Rule, Entity, Generation string
	Action                           guard.Action
	Stage                            guard.Stage
	// Since is inclusive and Until exclusive.
	Since, Until time.Time
	// PageSize is how many matches one request fetches. The default is 100.
	PageSize int
}

// Matches yields the matches feed, newest first, and fetches pages as they are needed.
// An error is the last thing yielded.
func (c *Client) Matches(ctx context.Context, f MatchFilter) iter.Seq2[generation.FeedMatch, error] {
	r := get("v1", "matches")
	r.query = map[string]string{
		"policy": f.Policy, "rule": f.Rule, "entity": f.Entity, "generation": f.Generation, "action": string(f.Action), "stage": string(f.Stage),
		"since": moment(f.Since), "until": moment(f.Until), "limit": pageSize(f.PageSize),
	}
	return pages[generation.FeedMatch](ctx, c, r, "matches")
}
