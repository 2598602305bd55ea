package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/strictjson"
)

// Contract is what one generation's output must satisfy: its policy, and the
// tools and the schema of its open event.
type Contract struct {
	policy   *Policy
	facts    facts
	maxDepth int
	// structured says that the open event has a schema for the text.
	structured bool

	// compile sets text and tools, once. It is nil if there are none.
	compile func() error
	text    *schema            // may be nil
	tools   map[string]*schema // nil for a tool declared without a schema
}

// Call is a tool call whose arguments have passed strictjson.
type Call struct {
	Name      string
	Arguments jsontext.Value
}

// Contract is Bind and Compile.
func (p *Policy) Contract(id string, open event.Open, limits domain.Limits) (*Contract, error) {
	c := p.Bind(id, open, limits)
	if err := c.Compile(); err != nil {
		return nil, err
	}
	return c, nil
}

// Bind binds p to the generation id. It is quick, and leaves the schemas of open to Compile.
func (p *Policy) Bind(id string, open event.Open, limits domain.Limits) *Contract {
	text, tools := open.Schema, open.Tools
	c := &Contract{
		policy:     p,
		facts:      facts{id, open.Principal, open.Session, open.Operation, open.Metadata},
		maxDepth:   limits.JSONDepth,
		structured: !absent(text),
	}
	if c.structured || len(tools) > 0 {
		c.compile = sync.OnceValue(func() error { return c.compileSchemas(text, tools) })
	}
	return c
}

// Compile may take long the first time. Its errors have the code domain.CodeInvalid or
// domain.CodeLimit, and name the field of the open event at fault.
func (c *Contract) Compile() error {
	if c == nil || c.compile == nil {
		return nil
	}
	return c.compile()
}

func (c *Contract) compileSchemas(text jsontext.Value, tools map[string]jsontext.Value) (err error) {
	if c.text, err = requestSchemas.get(text, c.maxDepth); err != nil {
		return refusal(at(err, "schema"))
	}
	c.tools = make(map[string]*schema, len(tools))
	parts := 0
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		s, err := requestSchemas.get(tools[name], c.maxDepth)
		if err != nil {
			return refusal(at(err, "tools", clip(name)))
		}
		if s != nil {
			parts += s.parts
		}
		if parts > maxRequestParts {
			return refusal(at(fmt.Errorf("%w: together the schemas have over %d parts", errTooLarge, maxRequestParts), "tools"))
		}
		c.tools[name] = s
	}
	return nil
}

func refusal(err error) error {
	code := domain.CodeInvalid
	if pastLimit(err) {
		code = domain.CodeLimit
	}
	return domain.Errorf(code, "%.1000s", err)
}

// errTooLarge marks input that is past a limit rather than wrong.
var errTooLarge = errors.New("too large")

func pastLimit(err error) bool {
	return errors.Is(err, errTooLarge) || errors.Is(err, strictjson.ErrTooDeep)
}

// Structured reports whether the text must be JSON.
func (c *Contract) Structured() bool { return c.structured || c.policy.text.schema != nil }

// Validate returns why the output cannot be committed or else, if the contract
// is Structured, the text as compact JSON. Blank text beside tool calls is a
// step of a tool loop, and is not held to the text's schema or checks.
func (c *Contract) Validate(text string, calls []Call) (jsontext.Value, *domain.Fault) {
	if err := c.Compile(); domain.Is(err, domain.CodeLimit) {
		return nil, &domain.Fault{Reason: domain.LimitExceeded, Detail: err.Error()}
	} else if err != nil {
		return nil, &domain.Fault{Reason: domain.MalformedEvent, Detail: err.Error()}
	}
	if len(calls) > 0 {
		// One allowance for all calls, or many small ones could each use it up.
		work := newMeter()
		for _, call := range calls {
			if fault := c.validateCall(call, work); fault != nil {
				return nil, fault
			}
		}
		if strictjson.Blank(text) {
			return nil, nil
		}
	}
	return c.validateText(text)
}

func (c *Contract) validateCall(call Call, work *meter) *domain.Fault {
	own, inPolicy := c.policy.tools[call.Name]
	requested, inRequest := c.tools[call.Name]
	if !inPolicy && !inRequest && c.policy.Spec.UndeclaredTools != Accept {
		return &domain.Fault{Reason: domain.UndeclaredTool, Detail: fmt.Sprintf(
			"the tool %q is declared neither in the policy %q nor in the request", clip(call.Name), c.policy.Name)}
	}
	if own.schema == nil && requested == nil && len(own.checks) == 0 {
		return nil
	}
	what := fmt.Sprintf("the call to %q", clip(call.Name))
	args, err := decode(call.Arguments)
	if err != nil {
		return unreadable(what, err)
	}
	work.allow(len(call.Arguments))
	if fault := fit(what, args, own.schema, true, requested, work); fault != nil {
		return fault
	}
	return runChecks(what, own.checks, &bindings{facts: c.facts, value: args})
}

func (c *Contract) validateText(text string) (jsontext.Value, *domain.Fault) {
	const what = "the text"
	own := c.policy.text
	if !c.Structured() && len(own.checks) == 0 {
		return nil, nil
	}
	vars := &bindings{facts: c.facts, text: text}
	compact, err := strictjson.Parse(text, c.maxDepth)
	if err == nil {
		vars.value, err = decode(compact)
	}
	if !c.Structured() {
		vars.notJSON = err != nil
		return nil, runChecks(what, own.checks, vars)
	}
	if err != nil {
		return nil, unreadable(what, err)
	}
	work := newMeter()
	work.allow(len(compact))
	if fault := fit(what, vars.value, own.schema, false, c.text, work); fault != nil {
		return nil, fault
	}
	if fault := runChecks(what, own.checks, vars); fault != nil {
		return nil, fault
	}
	return compact, nil
}

// fit holds v to the policy's schema, closed if so asked, and to the request's.
func fit(what string, v any, own *schema, closed bool, requested *schema, work *meter) *domain.Fault {
	if fault := own.validate(what, "the policy's schema", v, closed, work); fault != nil {
		return fault
	}
	return requested.validate(what, "the request's schema", v, false, work)
}

func unreadable(what string, err error) *domain.Fault {
	if pastLimit(err) {
		return &domain.Fault{Reason: domain.LimitExceeded, Detail: fmt.Sprintf("%s is %v", what, err)}
	}
	return &domain.Fault{Reason: domain.SchemaViolation, Detail: fmt.Sprintf("%s is not valid JSON: %v", what, err)}
}

// clip shortens a name from outside for use in a message.
func clip(name string) string {
	if short := fmt.Sprintf("%.64s", name); short != name {
		return short + "…"
	}
	return name
}
