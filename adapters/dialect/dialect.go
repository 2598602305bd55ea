// Package dialect reads the response bodies of model providers, streamed or
// not, into deltas, and judges how each ended.
//
// [Read] does all of that in one call. It is a short loop over a [Reader], which
// gives a body frame by frame, with the place of each piece of text, to callers
// that pass the frames on. [Detect] tells which dialect a body speaks.
package dialect

import (
	"errors"
	"io"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// Name names the format of a provider's responses.
type Name string

// The dialects.
const (
	OpenAIChat      Name = "openai-chat"
	OpenAIResponses Name = "openai-responses"
	Anthropic       Name = "anthropic"
	Gemini          Name = "gemini"
)

const choices = "openai-chat, openai-responses, anthropic or gemini"

// grammar is what is particular to one dialect.
type grammar interface {
	// read takes in one JSON object of the body.
	read(object value)
	// done takes in the marker [DONE].
	done()
}

var grammars = map[Name]func(*answer) grammar{
	OpenAIChat:      newChat,
	OpenAIResponses: newResponses,
	Anthropic:       newAnthropic,
	Gemini:          newGemini,
}

// Parse returns the dialect that s names.
func Parse(s string) (Name, error) {
	if grammars[Name(s)] == nil {
		return "", domain.Errorf(domain.CodeInvalid, "the dialect must be %s", choices)
	}
	return Name(s), nil
}

// Read reads body to its end, calls emit for each delta of the first choice as
// soon as it has arrived, and then judges the ending. The name must be one that
// Parse accepts.
//
// The error is emit's own, or a *domain.Fault for an event that is too large or
// malformed. An error of body is a broken connection, which the End reports.
func Read(name Name, body io.Reader, limits domain.Limits, emit func(event.Delta) error) (event.End, error) {
	r := NewReader(name, body, limits)
	for {
		frame, err := r.Next()
		if errors.Is(err, io.EOF) {
			return r.End(), nil
		}
		if err != nil {
			return event.End{}, err
		}
		for i := range frame.Deltas {
			if err := emit(frame.Deltas[i].Delta); err != nil {
				return event.End{}, err
			}
		}
	}
}
