package domain

import (
	"errors"
	"fmt"
)

// Code is the stable name of an error, on which callers may branch.
type Code string

// The codes that reach users.
const (
	CodeInvalid       Code = "invalid_request"
	CodeMalformed     Code = "malformed_event"
	CodeUnknownPolicy Code = "unknown_policy"
	CodeLimit         Code = "limit_exceeded"
	CodeUnauthorized  Code = "unauthorized"
	CodeForbidden     Code = "forbidden"
	CodeNotFound      Code = "not_found"
	CodeConflict      Code = "conflict"
	CodeGone          Code = "gone"
	CodeOverloaded    Code = "overloaded"
	CodeUnavailable   Code = "unavailable"
	CodeInternal      Code = "internal"
)

// Error has a stable code and a message fit for users. The message names the
// cause and never quotes generated text.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an *Error.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Public returns what a user may be told of err. Anything that is not an
// *Error is shown as internal.
func Public(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: CodeInternal, Message: "internal error; the server's log has the cause"}
}

// Is reports whether err is an *Error with the given code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}
