package client

import (
	"context"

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
