package reply

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
)

// Problem is an error for the client, in any provider's shape.
type Problem struct {
	Status        int
	Code, Message string
	// Retry says that the same request may succeed, after Wait.
	Retry bool
	Wait  time.Duration
	// Cause is the provider's own error, which is given in place of the message.
	Cause *tree.Node
}

func (p *Problem) Error() string { return p.Code + ": " + p.Message }

// ProblemOf says why a generation has no result.
func ProblemOf(view generation.View) *Problem {
	p := &Problem{Status: http.StatusBadGateway, Code: string(view.Reason), Message: view.Detail}
	if len(view.Violations) > 0 {
		p.Message += " (at " + strings.Join(view.Violations, ", ") + ")"
	}
	switch view.Reason {
	case domain.GuardrailBlocked:
		p.Status = http.StatusBadRequest
	case domain.SchemaViolation, domain.CheckFailed, domain.UndeclaredTool:
		p.Status = http.StatusUnprocessableEntity
	case domain.Requested, domain.ClientGone:
		p.Status, p.Code = http.StatusConflict, string(generation.Cancelled)
	case domain.GuardrailUnavailable:
		p.Status, p.Retry = http.StatusServiceUnavailable, true
	case domain.Idle, domain.Lifetime:
		p.Status, p.Code, p.Retry = http.StatusGatewayTimeout, string(generation.Expired), view.Reason == domain.Idle
	case domain.NoTerminal, domain.Interrupted, domain.Gap, domain.ProviderError:
		p.Retry = true
	}
	return p
}

// kinds has the type of an error for OpenAI and Anthropic, and its status for Gemini.
var kinds = map[int][2]string{
	http.StatusBadRequest:            {"invalid_request_error", "INVALID_ARGUMENT"},
	http.StatusUnauthorized:          {"authentication_error", "UNAUTHENTICATED"},
	http.StatusForbidden:             {"permission_error", "PERMISSION_DENIED"},
	http.StatusNotFound:              {"not_found_error", "NOT_FOUND"},
	http.StatusConflict:              {"invalid_request_error", "ABORTED"},
	http.StatusRequestEntityTooLarge: {"request_too_large", "INVALID_ARGUMENT"},
	http.StatusUnprocessableEntity:   {"invalid_request_error", "FAILED_PRECONDITION"},
	http.StatusTooManyRequests:       {"rate_limit_error", "RESOURCE_EXHAUSTED"},
	http.StatusInternalServerError:   {"api_error", "INTERNAL"},
	http.StatusGatewayTimeout:        {"timeout_error", "DEADLINE_EXCEEDED"},
}

// Body is the JSON of the error. Some SDKs show only its message, so that begins
// with the code.
func (p *Problem) Body(name dialect.Name) []byte {
	kind := cmp.Or(kinds[p.Status], [2]string{"api_error", "UNAVAILABLE"})
	message, code := tree.Quote(cmp.Or(p.Cause.Text(), p.Error())), tree.Quote(p.Code)
	var inner string
	switch {
	case p.Cause.Kind() == '{':
		inner = p.Cause.String()
	case name == dialect.Gemini:
		inner = fmt.Sprintf(`{"code":%d,"message":%s,"status":%q,"details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":%s,"domain":"draftgate"}]}`,
			p.Status, message, kind[1], code)
	default:
		inner = fmt.Sprintf(`{"type":%q,"code":%s,"message":%s,"param":null}`, kind[0], code, message)
	}
	if name == dialect.Anthropic {
		return []byte(`{"type":"error","error":` + inner + `}`)
	}
	return []byte(`{"error":` + inner + `}`)
}
