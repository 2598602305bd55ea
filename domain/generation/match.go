package generation

import (
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain/guard"
)

// Match is a place where a guardrail applied.
type Match struct {
	Rule   string       `json:"rule"`
	Type   string       `json:"type"`
	Entity string       `json:"entity,omitzero"`
	Action guard.Action `json:"action"`
	Stage  guard.Stage  `json:"stage"`
	// In says which text Start and End count bytes of, as it was before masking.
	In    string `json:"in"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	// Text is stored only under log_raw_matches.
	Text string `json:"matched,omitzero"`
}

// FeedMatch is an entry of the matches feed.
type FeedMatch struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	// Generation is empty for a request that made none.
	Generation    string `json:"generation,omitzero"`
	Policy        string `json:"policy"`
	PolicyVersion string `json:"policy_version"`
	Match
}

// Values of Match.In beside the kinds of delta.
const (
	InText = "text"
	// InAside is text beside the answer, such as a citation.
	InAside = "aside"
)

// maxMatches bounds the matches that a generation records. All take effect.
const maxMatches = 1000

const maxMatchText = 1 << 10

// NewMatch places a match of the guard.
func NewMatch(m guard.Match, stage guard.Stage, in string) Match {
	text := strings.Clone(strings.ToValidUTF8(m.Text[:min(len(m.Text), maxMatchText)], ""))
	return Match{Rule: m.Rule, Type: m.Type, Entity: m.Entity, Action: m.Action, Stage: stage, In: in, Start: m.Start, End: m.End, Text: text}
}

// AddMatches appends matches up to maxMatches, and past that one that blocks.
func AddMatches(to []Match, more ...Match) []Match {
	for _, m := range more {
		if len(to) < maxMatches || m.Action == guard.Block && len(to) == maxMatches {
			to = append(to, m)
		}
	}
	return to
}

// WithoutText returns a copy of matches that does not say what matched.
func WithoutText(matches []Match) (bare []Match) {
	for _, m := range matches {
		m.Text = ""
		bare = append(bare, m)
	}
	return bare
}

// Check says how a rule that calls out fared.
type Check struct {
	Rule    string      `json:"rule"`
	Stage   guard.Stage `json:"stage"`
	Outcome string      `json:"outcome"`
	// Detail says why there was no verdict.
	Detail string   `json:"detail,omitzero"`
	Score  *float64 `json:"score,omitzero"`
	Millis int64    `json:"ms"`
}

// The outcomes of a Check.
const (
	Passed  = "passed"
	Matched = "matched"
	// Unavailable gave no verdict, which failed the generation.
	Unavailable = "unavailable"
	// FailedOpen gave no verdict, and the rule's fail_open let the text pass.
	FailedOpen = "failed_open"
)
