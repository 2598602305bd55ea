package policy

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"text/template"
	"time"

	"cel.dev/cel-go/cel"

	"github.com/draftgate/draftgate/domain"
)

// Run says how draftgate calls a tool.
type Run struct {
	Endpoint
	Timeout domain.Duration `json:"timeout,omitzero"`
	// Idempotent says that the tool drops a repeat of an Idempotency-Key, so a call
	// with an unknown outcome may be sent again.
	Idempotent bool `json:"idempotent,omitzero"`
	// StatusURL tells how a call went. In it, {key} stands for the idempotency key.
	StatusURL     string `json:"status_url,omitzero"`
	CompensateURL string `json:"compensate_url,omitzero"`
	// Concurrency bounds the calls that one node has under way.
	Concurrency int `json:"concurrency,omitzero"`
}

const (
	defaultRunTimeout      = 10 * time.Second
	maxRunTimeout          = 10 * time.Minute
	defaultConcurrency     = 64
	defaultApprovalTimeout = 24 * time.Hour
)

// Run returns how a tool is called, with the defaults set, or nil if it is its
// caller's to run.
func (p *Policy) Run(tool string) *Run { return p.effects[tool].run }

// effect is what a policy says about carrying out a tool's calls.
type effect struct {
	run             *Run
	key, approval   *expr
	describe        *template.Template
	approvalTimeout time.Duration
}

func compileEffect(t Tool) (e effect, err error) {
	if t.Run == nil && (t.Approval != "" || t.ApprovalTimeout != 0 || t.Describe != "") {
		return e, errors.New("approval, approval_timeout and describe need run: draftgate cannot hold back a call that someone else makes")
	}
	if e.key, err = optionalExpr(t.Key, cel.DynType); err != nil {
		return e, at(err, "key")
	}
	if e.approval, err = optionalExpr(string(t.Approval), cel.BoolType); err != nil {
		return e, at(err, "approval")
	}
	if e.describe, err = compileDescribe(t.Describe); err != nil {
		return e, at(err, "describe")
	}
	if e.approvalTimeout = t.ApprovalTimeout.Or(defaultApprovalTimeout); t.Run == nil {
		return e, nil
	}
	run := *t.Run
	run.Timeout, run.Concurrency = domain.Duration(run.Timeout.Or(defaultRunTimeout)), cmp.Or(run.Concurrency, defaultConcurrency)
	if e.run, err = &run, run.check(); err != nil {
		return e, at(err, "run")
	}
	return e, nil
}

func optionalExpr(source string, want *cel.Type) (*expr, error) {
	if source == "" {
		return nil, nil
	}
	e, err := compileExpr(source, toolScope, want)
	return &e, err
}

func (r Run) check() error {
	for field, address := range map[string]string{"status_url": r.StatusURL, "compensate_url": r.CompensateURL} {
		if err := CheckURL(strings.ReplaceAll(address, "{key}", "key")); address != "" && err != nil {
			return at(err, field)
		}
	}
	switch {
	case time.Duration(r.Timeout) > maxRunTimeout:
		return at(fmt.Errorf("must be at most %v", maxRunTimeout), "timeout")
	case r.Concurrency < 1 || r.Concurrency > 4096:
		return at(errors.New("must be from 1 to 4096"), "concurrency")
	}
	return r.Check()
}

// Plan is what a policy makes of one validated call.
type Plan struct {
	// Intent is the tool's key, else the generation's operation. It may be empty.
	Intent string
	// The rest is set only for a tool that draftgate runs.
	Runs          bool
	NeedsApproval bool
	// Unkeyed says that the tool's key gave no intent, so a retry may come under another.
	Unkeyed         bool
	ApprovalTimeout time.Duration
	Description     string
}

// Plan evaluates a tool's key, approval and describe. It fails closed: without a
// key or a verdict a person decides. Where none can, because there is no description
// or the tool is the caller's to run, nothing commits.
func (c *Contract) Plan(call Call) (Plan, *domain.Fault) {
	e := c.policy.effects[call.Name]
	plan := Plan{Intent: c.facts.operation, Runs: e.run != nil, NeedsApproval: e.run != nil, ApprovalTimeout: e.approvalTimeout}
	if e.run == nil && e.key == nil {
		return plan, nil
	}
	failed := func(what string, err error) (Plan, *domain.Fault) {
		return Plan{}, &domain.Fault{Reason: domain.CheckFailed, Detail: fmt.Sprintf("%s of the tool %q failed: %v", what, clip(call.Name), err)}
	}
	args, err := decode(call.Arguments)
	if err != nil {
		return failed("reading the arguments", err)
	}
	vars := &bindings{facts: c.facts, value: args}
	if e.key != nil {
		switch intent, err := e.key.evalKey(vars); {
		case err == nil:
			plan.Intent = intent
		case plan.Runs:
			plan.Unkeyed = true
		default:
			return failed("the key", err)
		}
	}
	if e.approval != nil && !plan.Unkeyed {
		verdict, err := e.approval.eval(vars)
		plan.NeedsApproval = err != nil || verdict.Value() != false
	}
	if plan.Runs {
		if plan.Description, err = describe(e.describe, call, args); err != nil {
			return failed("the description", err)
		}
	}
	return plan, nil
}

// evalKey takes a string or a whole number, so that 17 and "17" are one invoice.
func (e expr) evalKey(vars *bindings) (string, error) {
	out, err := e.eval(vars)
	if err != nil {
		return "", err
	}
	switch key := out.Value().(type) {
	case string, int64, uint64:
		return fmt.Sprint(key), nil
	}
	return "", errors.New("it did not give a string or a whole number")
}

// Condition is a CEL expression, for which YAML's bare true and false will do.
type Condition string

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Condition) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("must be a CEL expression, true or false")
	}
	*c = Condition(text)
	return nil
}
