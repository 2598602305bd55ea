package callout

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
)

// Input is one text of a request: a message, a system prompt or a tool's result.
type Input struct {
	Text string
	// JSON says that Text is a JSON value, which masking must keep valid.
	JSON bool
	// Tool is set for the arguments of an earlier call, for except_tools.
	Tool string
}

// Screening is how a request fared under the input rules.
type Screening struct {
	Matches []generation.Match
	Checks  []generation.Check
	// Fault is set if the request may not go to the model.
	Fault *domain.Fault
}

// Mask passes each input through a guard, and rewrites it in place. Offsets count
// through the inputs as if they were joined, and so does max_chars.
func (s *Screening) Mask(g *guard.Guard, policyName string, inputs []Input, holdBack int) {
	if g.Empty(guard.Input) {
		return
	}
	offset, chars := 0, 0
	for i, in := range inputs {
		verdict, err := g.Check(in.Text, guard.Options{Stage: guard.Input, HoldBack: holdBack, JSON: in.JSON, Tool: in.Tool, Before: chars})
		for _, m := range verdict.Matches {
			m.Start, m.End = m.Start+offset, m.End+offset
			s.Matches = generation.AddMatches(s.Matches, generation.NewMatch(m, guard.Input, generation.InText))
		}
		if errors.Is(err, guard.ErrHoldBack) {
			s.Fault = &domain.Fault{Reason: domain.LimitExceeded, Detail: fmt.Sprintf("a guardrail could not decide on the request within %d bytes (limits.hold_back)", holdBack)}
			return
		} else if verdict.Blocked != nil {
			s.Fault = Blocked(policyName, verdict.Blocked.Rule)
			return
		}
		inputs[i].Text = verdict.Text
		offset, chars = offset+len(in.Text), chars+utf8.RuneCountInString(in.Text)
	}
}

// Join is the request as a checker reads it.
func Join(inputs []Input) string {
	var b strings.Builder
	for i, in := range inputs {
		if i > 0 {
			b.WriteString("\n\n")
		}
		b.WriteString(in.Text)
	}
	return b.String()
}
