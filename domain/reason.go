package domain

// Reason says why a generation ended without a result. An incomplete one may
// also carry a provider's own word.
type Reason string

// Reasons of the state cancelled.
const (
	Requested  Reason = "requested"
	ClientGone Reason = "client_gone"
)

// Reasons of the state incomplete.
const (
	NoTerminal       Reason = "no_terminal"
	Gap              Reason = "gap"
	ChecksumMismatch Reason = "checksum_mismatch"
	BrokenArguments  Reason = "broken_arguments"
	Length           Reason = "length"
	Refused          Reason = "refused"
	Interrupted      Reason = "interrupted"
)

// Reasons of the state failed.
const (
	ProviderError        Reason = "provider_error"
	GuardrailBlocked     Reason = "guardrail_blocked"
	GuardrailUnavailable Reason = "guardrail_unavailable"
	SchemaViolation      Reason = "schema_violation"
	CheckFailed          Reason = "check_failed"
	UndeclaredTool       Reason = "undeclared_tool"
	ConflictingEvent     Reason = "conflicting_event"
	MalformedEvent       Reason = "malformed_event"
	LimitExceeded        Reason = "limit_exceeded"
)

// Reasons of the state expired.
const (
	Idle     Reason = "idle"
	Lifetime Reason = "lifetime"
)

// Fault is why a generation cannot be committed. It never quotes content.
type Fault struct {
	Reason Reason
	// Detail gives the cause in a sentence.
	Detail string
	// Violations are the places that broke a schema, as JSON Pointers.
	Violations []string
}

func (f *Fault) Error() string { return string(f.Reason) + ": " + f.Detail }
