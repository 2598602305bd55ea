package dialect

import (
	"bytes"
	"errors"
	"io"

	"github.com/draftgate/draftgate/adapters/sse"
	"github.com/draftgate/draftgate/domain"
)

// Detect recognises the dialect of body from its first telling event, and waits
// for nothing past that. The reader that it returns, also beside an error, gives
// the whole body and ends as the body did.
func Detect(body io.Reader, limits domain.Limits) (Name, io.Reader, error) {
	head := &recorder{body: body, limit: limits.ProviderEvent}
	name, err := detect(sse.NewReader(head, limits.ProviderEvent))
	switch {
	case err == nil:
	case errors.Is(err, sse.ErrTooLarge):
		err = domain.Errorf(domain.CodeLimit, "no event within the first %d bytes tells the dialect (limits.provider_event)", limits.ProviderEvent)
	case errors.Is(err, io.EOF):
		err = domain.Errorf(domain.CodeInvalid, "the input does not tell its dialect; name it with --dialect: %s", choices)
	}
	head.replaying = true
	return name, head, err
}

func detect(events *sse.Reader) (Name, error) {
	var doc document
	for {
		e, err := events.Next()
		if err != nil {
			return "", err
		}
		root, err := doc.parse(e.Data)
		if err != nil {
			// The name of an event that was cut short may still tell.
			if name := recognise(value{}, e.Name); name != "" {
				return name, nil
			}
		}
		for object := range root.objects() {
			if name := recognise(object, e.Name); name != "" {
				return name, nil
			}
		}
	}
}

// recognise returns the dialect that alone could have sent an object, if any.
func recognise(object value, eventName []byte) Name {
	kind := object.get("type").tagOr(eventName)
	switch string(kind) {
	case "message_start", "message_delta", "message_stop", "content_block_start", "content_block_delta", "content_block_stop":
		return Anthropic
	}
	switch {
	case object.get("choices").exists() || bytes.HasPrefix(object.get("object").tag(), []byte("chat.completion")):
		return OpenAIChat
	case bytes.HasPrefix(kind, []byte("response.")) || object.get("object").is("response"):
		return OpenAIResponses
	case object.get("candidates").exists() || object.get("promptFeedback").exists() || object.get("usageMetadata").exists():
		return Gemini
	case object.get("type").is("message") && object.get("content").exists():
		return Anthropic
	}
	return ""
}

// recorder keeps what is read from a body, and then gives it again.
type recorder struct {
	body      io.Reader
	limit     int
	kept      []byte
	err       error // a body need not repeat the error that ended it
	replaying bool
}

func (r *recorder) Read(p []byte) (int, error) {
	switch {
	case r.replaying && len(r.kept) > 0:
		n := copy(p, r.kept)
		if r.kept = r.kept[n:]; len(r.kept) == 0 {
			r.kept = nil
		}
		return n, nil
	case r.err != nil:
		return 0, r.err
	case r.replaying:
		return r.body.Read(p)
	case len(r.kept)-len("\r\n\r\n") > r.limit:
		return 0, sse.ErrTooLarge
	}
	n, err := r.body.Read(p)
	r.kept, r.err = append(r.kept, p[:n]...), err
	return n, err
}
