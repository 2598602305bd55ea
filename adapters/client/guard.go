package client

import (
	"context"
	"strconv"
	"time"

	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/trial"
)

// Candidate is a policy to try: a saved one by name, or an unsaved one as YAML.
type Candidate struct {
	Name   string `json:"policy,omitzero"`
	Source string `json:"policy_source,omitzero"`
}

// TestPolicy runs a sample through a policy's local guardrails. The zero Candidate
// is the policy that the key gets by default.
func (c *Client) TestPolicy(ctx context.Context, p Candidate, sample trial.Sample) (trial.Result, error) {
	r := post("v1", "guardrails", "test")
	r.json = struct {
		Candidate
		trial.Sample
	}{p, sample}
	return call[trial.Result](ctx, c, r)
}

// EvaluatePolicy scores a policy on a JSONL corpus or, given "", on the bundled one.
// The zero Candidate stands for all built-in entities.
func (c *Client) EvaluatePolicy(ctx context.Context, p Candidate, stage guard.Stage, corpus string) (trial.Report, error) {
	r := post("v1", "guardrails", "eval")
	r.json = struct {
		Candidate
		Stage  guard.Stage `json:"stage,omitzero"`
		Corpus string      `json:"corpus,omitzero"`
	}{p, stage, corpus}
	return call[trial.Report](ctx, c, r)
}

// Match is an entry of the matches feed.
type Match struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	// Generation is empty for a request that made none.
	Generation    string `json:"generation,omitzero"`
	Policy        string `json:"policy"`
	PolicyVersion string `json:"policy_version"`
	generation.Match
}

// MatchFilter selects matches. Its zero fields select all.
type MatchFilter struct {
	Policy, Rule, Entity, Generation string
	Action                           guard.Action
	Stage                            guard.Stage
	// Since is inclusive and Until exclusive.
	Since, Until time.Time
}

// MatchPage is a stretch of the matches feed, newest first.
type MatchPage struct {
	Matches []Match `json:"matches"`
	// Next is the cursor of the following page, or empty on the last.
	Next string `json:"next"`
}

// Matches returns the page at the cursor after, or for "" the first. It has at most
// limit matches; 0 leaves that to the server.
func (c *Client) Matches(ctx context.Context, f MatchFilter, after string, limit int) (MatchPage, error) {
	r := get("v1", "matches")
	r.query = map[string]string{
		"policy": f.Policy, "rule": f.Rule, "entity": f.Entity, "generation": f.Generation, "action": string(f.Action), "stage": string(f.Stage),
		"since": moment(f.Since), "until": moment(f.Until), "after": after, "limit": strconv.Itoa(limit),
	}
	return call[MatchPage](ctx, c, r)
}
