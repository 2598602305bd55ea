// Package httpio has what the API and the gateway share of HTTP: the bounds on
// connections and bodies, and how a refusal reaches a client that is still sending.
package httpio

import (
	"cmp"
	"net/http"

	"github.com/draftgate/draftgate/domain"
)

var statuses = map[domain.Code]int{
	domain.CodeInvalid:       http.StatusBadRequest,
	domain.CodeMalformed:     http.StatusBadRequest,
	domain.CodeUnknownPolicy: http.StatusBadRequest,
	domain.CodeUnauthorized:  http.StatusUnauthorized,
	domain.CodeForbidden:     http.StatusForbidden,
	domain.CodeNotFound:      http.StatusNotFound,
	domain.CodeConflict:      http.StatusConflict,
	domain.CodeGone:          http.StatusGone,
	domain.CodeLimit:         http.StatusRequestEntityTooLarge,
	domain.CodeOverloaded:    http.StatusTooManyRequests,
	domain.CodeUnavailable:   http.StatusServiceUnavailable,
}

// Status is the HTTP status of an error code.
func Status(code domain.Code) int { return cmp.Or(statuses[code], http.StatusInternalServerError) }
