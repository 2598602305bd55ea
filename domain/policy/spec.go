package policy

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
)

// Spec is a policy as written. It passes through JSON without loss, so a stored
// version compiles to the same rules again.
type Spec struct {
	// MaskSecrets masks API keys, tokens and private keys. Nil means true.
	MaskSecrets *bool `json:"mask_secrets,omitzero"`
	// ShowReasoning puts reasoning in drafts and results.
	ShowReasoning bool `json:"show_reasoning,omitzero"`
	// LogRawMatches stores the text that a guardrail matched.
	LogRawMatches bool `json:"log_raw_matches,omitzero"`
	// UndeclaredTools is Reject, the default, or Accept.
	UndeclaredTools string `json:"undeclared_tools,omitzero"`
	// OnDisconnect is Cancel, the default, or Continue.
	OnDisconnect string      `json:"on_disconnect,omitzero"`
	Guardrails   []Guardrail `json:"guardrails,omitzero"`
	// Schema, if set, requires the text to be JSON that fits it.
	Schema jsontext.Value `json:"schema,omitzero"`
	// Checks see the text as text and, parsed, as json.
	Checks []Check         `json:"checks,omitzero"`
	Tools  map[string]Tool `json:"tools,omitzero"`
}

// What becomes of a call to a tool that neither the policy nor the request declares.
const (
	Reject = "reject"
	Accept = "accept"
)

// What the gateway does with a generation whose client has gone.
const (
	Cancel   = "cancel"
	Continue = "continue"
)

// Tool holds the rules for the arguments of one tool.
type Tool struct {
	// Schema is closed: where it lists properties it allows no others, unless it
	// says additionalProperties itself.
	Schema jsontext.Value `json:"schema,omitzero"`
	// Checks see the arguments as args.
	Checks []Check `json:"checks,omitzero"`
	// Key is a CEL expression for a call's intent, in place of the operation.
	Key string `json:"key,omitzero"`
	// Run makes the tool one that draftgate calls, and nobody else.
	Run *Run `json:"run,omitzero"`
	// Approval says whether a person must approve a call. Empty means always.
	Approval        Condition       `json:"approval,omitzero"`
	ApprovalTimeout domain.Duration `json:"approval_timeout,omitzero"`
	// Describe is a text/template over the arguments, for the approver.
	Describe string `json:"describe,omitzero"`
}

// Check is a CEL expression that must be true.
type Check struct {
	Expr string `json:"expr,omitzero"`
	// Message goes into the detail of a generation that fails the check.
	Message string `json:"message,omitzero"`
}

// FieldError is a mistake in a Spec.
type FieldError struct {
	// Path leads from the Spec to the field, by JSON names and list indexes.
	Path []string
	Err  error
}

func (e *FieldError) Error() string {
	if len(e.Path) == 0 {
		return e.Err.Error()
	}
	return strings.Join(e.Path, ".") + ": " + e.Err.Error()
}

func (e *FieldError) Unwrap() error { return e.Err }

// at places err under path, in front of any path that it already has.
func at(err error, path ...string) error {
	if inner, ok := err.(*FieldError); ok { //nolint:errorlint // unwrapping would drop the wrapper's words
		return &FieldError{Path: slices.Concat(path, inner.Path), Err: inner.Err}
	}
	return &FieldError{Path: path, Err: err}
}
