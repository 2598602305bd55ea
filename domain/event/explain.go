package event

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
)

// Explain rewords an error of the JSON library, whose own messages name Go types
// and quote their input.
func Explain(err error) string {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return fmt.Sprintf("the field %.40q is repeated", syntax.JSONPointer.LastToken())
		case errors.Is(err, io.ErrUnexpectedEOF):
			return "the JSON is cut short"
		}
		return fmt.Sprintf("the JSON is broken at byte %d", syntax.ByteOffset)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		field := strings.TrimPrefix(string(semantic.JSONPointer), "/")
		switch {
		case errors.Is(err, json.ErrUnknownName):
			return fmt.Sprintf("there is no field %.40q", field)
		case domain.Is(semantic.Err, domain.CodeInvalid):
			return fmt.Sprintf("the field %.80q is wrong: %s", field, domain.Public(semantic.Err).Message)
		case field == "":
			return "the JSON is not an object"
		}
		return fmt.Sprintf("the field %.80q has the wrong type", field)
	}
	return err.Error()
}
