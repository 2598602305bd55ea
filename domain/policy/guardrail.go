package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/guard"
)

// The types of guardrail that call out, beside the local ones of package guard.
const (
	TypeExternal  = "external"
	TypeJudge     = "llm_judge"
	TypeGrounding = "grounding"
)

var ruleTypes = []string{guard.TypeKeyword, guard.TypeRegex, guard.TypePII, guard.TypeMaxChars, TypeExternal, TypeJudge, TypeGrounding}

// Guardrail is a rule as written in a policy.
type Guardrail struct {
	guard.Rule
	Callout
}

// Callout has the fields of the rules that call out.
type Callout struct {
	// Endpoint belongs to an external rule.
	Endpoint
	// Model answers for a judge or a grounding rule. Upstream names where, in
	// place of the first upstream that serves the model.
	Model    string `json:"model,omitzero"`
	Upstream string `json:"upstream,omitzero"`
	// Rubric tells a judge what a violation is.
	Rubric string `json:"rubric,omitzero"`
	// Threshold is the lowest score, from 0 to 1, that counts as grounded.
	Threshold *float64        `json:"threshold,omitzero"`
	Timeout   domain.Duration `json:"timeout,omitzero"`
	// FailOpen lets the text pass when the checker gives no verdict.
	FailOpen bool `json:"fail_open,omitzero"`
}

const (
	defaultThreshold      = 0.7
	defaultCalloutTimeout = 10 * time.Second
	maxCalloutTimeout     = 2 * time.Minute
)

// CallsOut reports whether the rule needs a checker.
func (g Guardrail) CallsOut() bool {
	return g.Type == TypeExternal || g.Type == TypeJudge || g.Type == TypeGrounding
}

// Callouts returns the rules that call out at a stage, with their defaults set.
func (p *Policy) Callouts(stage guard.Stage) []Guardrail {
	return slices.DeleteFunc(slices.Clone(p.callouts), func(g Guardrail) bool { return g.Stage != stage && g.Stage != guard.Both })
}

// HoldsDraft reports whether a checker's verdict can block or mask the output, so
// that none of it may be shown before.
func (p *Policy) HoldsDraft() bool {
	return slices.ContainsFunc(p.callouts, func(g Guardrail) bool { return g.Stage != guard.Input && g.Action != guard.Flag })
}

// Enforces reports whether any rule blocks or masks at a stage.
func (p *Policy) Enforces(stage guard.Stage) bool {
	return p.Guard.Enforces(stage) || slices.ContainsFunc(p.Callouts(stage), func(g Guardrail) bool { return g.Action != guard.Flag })
}

func (p *Policy) compileGuardrails() (err error) {
	var local []guard.Rule
	var places []int
	for i, g := range p.Spec.Guardrails {
		switch {
		case g.CallsOut():
			g, err = g.resolve()
			p.callouts = append(p.callouts, g)
		case g.Callout != Callout{}:
			err = errors.New("url, secret_env, model, upstream, rubric, threshold, timeout and fail_open go only with the types external, llm_judge and grounding")
		case g.Type != "" && !slices.Contains(ruleTypes, g.Type):
			err = fmt.Errorf("unknown type %q: use one of %s", g.Type, strings.Join(ruleTypes, ", "))
		default:
			local, places = append(local, g.Rule), append(places, i)
		}
		if err != nil {
			return at(&guard.RuleError{Index: i, Name: cmp.Or(g.Name, g.Preset, g.Type), Err: err}, "guardrails", strconv.Itoa(i))
		}
	}
	p.Guard, err = guard.Compile(local, p.Spec.MaskSecrets == nil || *p.Spec.MaskSecrets)
	if rule, ok := errors.AsType[*guard.RuleError](err); ok {
		rule.Index = places[rule.Index]
		return at(err, "guardrails", strconv.Itoa(rule.Index))
	}
	return err
}

// resolve checks a rule that calls out, and fills in its defaults.
func (g Guardrail) resolve() (Guardrail, error) {
	external, grounding := g.Type == TypeExternal, g.Type == TypeGrounding
	for _, field := range []struct {
		name         string
		set, belongs bool
	}{
		{"preset", g.Preset != "", false},
		{"keywords", g.Keywords != nil, false},
		{"pattern", g.Pattern != "", false},
		{"entities", g.Entities != nil || g.CustomEntities != nil || g.EntityActions != nil, false},
		{"max_chars", g.MaxChars != 0, false},
		{"mask_with", g.MaskWith != "", external},
		{"url", g.URL != "", external},
		{"a secret", g.Secret != Secret{}, external},
		{"model", g.Model != "", !external},
		{"upstream", g.Upstream != "", !external},
		{"rubric", g.Rubric != "", g.Type == TypeJudge},
		{"threshold", g.Threshold != nil, grounding},
	} {
		if field.set && !field.belongs {
			return g, fmt.Errorf("%s does not go with type %s", field.name, g.Type)
		}
	}
	if g.MaskWith != "" {
		g.Action = cmp.Or(g.Action, guard.Mask)
	}
	if grounding {
		g.Stage, g.Threshold = cmp.Or(g.Stage, guard.Output), cmp.Or(g.Threshold, new(defaultThreshold))
	}
	g.Name, g.Stage, g.Action = cmp.Or(g.Name, g.Type), cmp.Or(g.Stage, guard.Both), cmp.Or(g.Action, guard.Block)
	g.Timeout = domain.Duration(g.Timeout.Or(defaultCalloutTimeout))
	return g, g.checkCallout()
}

func (g Guardrail) checkCallout() error {
	switch {
	case g.Stage != guard.Input && g.Stage != guard.Output && g.Stage != guard.Both:
		return errors.New("stage must be input, output or both")
	case g.Action != guard.Block && g.Action != guard.Mask && g.Action != guard.Flag:
		return errors.New("action must be block, mask or flag")
	case slices.Contains(g.ExceptTools, ""):
		return errors.New("except_tools has an empty name")
	case time.Duration(g.Timeout) > maxCalloutTimeout:
		return fmt.Errorf("timeout must be at most %v", maxCalloutTimeout)
	case g.Type == TypeExternal:
		return g.Check()
	case g.Action == guard.Mask:
		return errors.New("a model judges the text as a whole, so action must be block or flag")
	case g.Model == "":
		return errors.New("it needs a model")
	case g.Type == TypeJudge && strings.TrimSpace(g.Rubric) == "":
		return errors.New("it needs a rubric")
	case g.Type == TypeGrounding && g.Stage != guard.Output:
		return errors.New("grounding judges an answer, so stage must be output")
	case g.Type == TypeGrounding && (*g.Threshold < 0 || *g.Threshold > 1):
		return errors.New("threshold must lie between 0 and 1")
	}
	return nil
}
