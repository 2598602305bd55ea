// Package guard applies a policy's local rules to text while it streams. It
// withholds only the bytes that could still become part of a blocked or masked
// match, and its result does not depend on how the text was cut into pieces.
//
// Compile the rules once. Then open a Stream for each text, or Check one that is
// already whole.
package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/guard/automaton"
)

// Guard is a compiled list of rules. It is safe for concurrent use.
type Guard struct {
	detectors []*detector
	plans     map[scope]func() *plan
}

// scope is a stage, and a tool if some rule makes an exception for it.
type scope struct {
	stage Stage
	tool  string
}

// plan is what applies in one scope.
type plan struct {
	machine *automaton.Machine
	// sources are the machine's patterns in order, and then the limits.
	sources []source
	// limits index the max_chars rules in sources, the tightest first.
	limits []int
	// holds is false if no rule can withhold anything.
	holds bool
}

// source is where hits come from.
type source struct {
	*detector
	every, raw bool
}

// Compile checks the rules; an error is a *RuleError. With maskSecrets it adds
// the rule that masks API keys, tokens and private keys in output.
func Compile(rules []Rule, maskSecrets bool) (*Guard, error) {
	if maskSecrets && !slices.ContainsFunc(rules, func(r Rule) bool { return r.Preset == SecretsRule && r.Stage != Input }) {
		rules = append(slices.Clip(rules), Rule{Preset: SecretsRule})
	}
	g := &Guard{plans: map[scope]func() *plan{}}
	tools := []string{""}
	for i, r := range rules {
		detectors, err := detectorsOf(r)
		if err != nil {
			return nil, &RuleError{Index: i, Name: r.label(), Err: err}
		}
		g.detectors = append(g.detectors, detectors...)
		tools = append(tools, r.ExceptTools...)
	}
	for _, tool := range tools {
		for _, stage := range []Stage{Input, Output, Both} {
			in := scope{stage, tool}
			g.plans[in] = sync.OnceValue(func() *plan { return g.newPlan(in) })
		}
	}
	return g, nil
}

func (g *Guard) newPlan(in scope) *plan {
	p := &plan{}
	var patterns []automaton.Pattern
	var limits []*detector
	for _, d := range g.detectors {
		if !d.rule.Stage.covers(in.stage) || slices.Contains(d.rule.ExceptTools, in.tool) {
			continue
		}
		p.holds = p.holds || d.action != Flag
		if d.rule.Type == TypeMaxChars {
			limits = append(limits, d)
		}
		for _, pattern := range d.patterns {
			pattern.Lane = d.lane()
			patterns = append(patterns, pattern)
			p.sources = append(p.sources, source{d, pattern.Every, pattern.Raw})
		}
	}
	slices.SortStableFunc(limits, func(a, b *detector) int { return cmp.Compare(a.rule.MaxChars, b.rule.MaxChars) })
	for _, d := range limits {
		p.limits = append(p.limits, len(p.sources))
		p.sources = append(p.sources, source{detector: d, raw: true})
	}
	p.machine = automaton.New(patterns)
	return p
}

func (g *Guard) planFor(o Options) *plan {
	stage := o.Stage
	if stage != Input && stage != Output {
		stage = Both
	}
	if p, ok := g.plans[scope{stage, o.Tool}]; ok {
		return p()
	}
	return g.plans[scope{stage: stage}]()
}

// Empty reports whether no rule applies at the stage.
func (g *Guard) Empty(stage Stage) bool {
	return !slices.ContainsFunc(g.detectors, func(d *detector) bool { return d.rule.Stage.covers(cmp.Or(stage, Both)) })
}

// Enforces reports whether any rule blocks or masks at the stage.
func (g *Guard) Enforces(stage Stage) bool { return g.planFor(Options{Stage: stage}).holds }

// Options describes a text.
type Options struct {
	// Stage is Input or Output. With anything else, every rule applies.
	Stage Stage
	// HoldBack caps the bytes withheld. Zero means the default limit.
	HoldBack int
	// JSON has the rules read each decoded string, key and number as a text of
	// its own. Masks keep the JSON valid, and a max_chars rule that would cut it
	// blocks. Offsets count the bytes as written. From where the text stops being
	// JSON, it is guarded as plain text.
	JSON bool
	// Tool says whose arguments the text is. Arguments in output are never
	// rewritten: a mask rule that matches blocks. In input they are history.
	Tool string
	// Aside marks text beside the answer, to which max_chars does not apply.
	Aside bool
	// Before is the number of characters in the texts before this one, with which
	// it shares max_chars.
	Before int
}

var defaultHoldBack = domain.DefaultLimits().HoldBack

// Match is a place where a rule applied.
type Match struct {
	Rule   string `json:"rule"`
	Type   string `json:"type"`
	Entity string `json:"entity,omitzero"`
	// Action is what was done: Block for a mask rule that could not rewrite.
	Action Action `json:"action"`
	// Start and End are byte offsets into the input.
	Start int `json:"start"`
	End   int `json:"end"`
	// Text is what matched. It is empty for max_chars.
	Text string `json:"-"`
}

// ErrHoldBack says that the rules could not decide within the hold-back limit.
var ErrHoldBack = errors.New("a guardrail had to withhold more text than the hold-back limit allows")

// ErrClosed is the result of writing to a Stream after Close.
var ErrClosed = errors.New("the guarded text is already closed")

// Blocked is the error of a text that a rule has blocked.
type Blocked struct{ Match Match }

// Error names the rule and never quotes the text.
func (b *Blocked) Error() string {
	what := b.Match.Type
	if b.Match.Entity != "" {
		what += "(" + b.Match.Entity + ")"
	}
	return fmt.Sprintf("blocked by guardrail %q: %s", b.Match.Rule, what)
}

// Verdict is the result for a whole text.
type Verdict struct {
	// Blocked is the match that blocked the text, if one did.
	Blocked *Match
	// Text is what may be shown: masked, and cut off before a block.
	Text    string
	Matches []Match
}

// Check guards a whole text as a Stream would. Its only error is ErrHoldBack.
func (g *Guard) Check(text string, o Options) (Verdict, error) {
	var out strings.Builder
	out.Grow(len(text))
	collect := func(pieces []Piece, err error) error {
		for _, p := range pieces {
			out.Write(p.Text)
		}
		return err
	}
	s := g.Stream(o)
	err := collect(s.Write(text))
	if err == nil {
		err = collect(s.Close())
	}
	v := Verdict{Text: out.String(), Matches: s.Matches()}
	if blocked, ok := errors.AsType[*Blocked](err); ok {
		v.Blocked, err = &blocked.Match, nil
	}
	return v, err
}
