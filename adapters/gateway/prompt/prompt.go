// Package prompt reads a request to a model: what it declares, which texts the
// input rules must see, and what in it no rule can read.
package prompt

import (
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// Request is the body of a request in one dialect.
type Request struct {
	dialect dialect.Name
	root    *tree.Node
}

// Parse reads a body. Its errors are fit for the client.
func Parse(name dialect.Name, body []byte) (*Request, error) {
	root, err := tree.Parse(event.Trim(body))
	switch {
	case errors.Is(err, tree.ErrTooLarge):
		return nil, domain.Errorf(domain.CodeLimit, "the body %v", err)
	case err != nil:
		return nil, invalid("the body %v", err)
	case root.Kind() != '{':
		return nil, invalid("the body must be a JSON object")
	}
	return &Request{name, root}, nil
}

func invalid(format string, args ...any) error {
	return domain.Errorf(domain.CodeInvalid, format, args...)
}

var underscores = strings.NewReplacer("_", "")

// fold makes one name of all that a server may take for the same field: Gemini
// accepts snake_case too, and servers written in Go accept any case.
func fold(key string) string { return strings.ToLower(strings.ToUpper(underscores.Replace(key))) }

// field follows a path of folded names.
func field(n *tree.Node, path ...string) *tree.Node {
	for _, name := range path {
		var found *tree.Node
		for _, kid := range n.Kids() {
			if kid.Kind() != 0 && len(kid.Key) >= len(name) && fold(kid.Key) == name {
				found = kid
			}
		}
		n = found
	}
	return n
}

// Body is the request as it now stands.
func (r *Request) Body() string { return r.root.String() }

// Model is the model that the body names.
func (r *Request) Model() string { return field(r.root, "model").Text() }

// Streamed reports whether the body asks for a stream.
func (r *Request) Streamed() bool { return field(r.root, "stream").Kind() == 't' }

// Background reports whether the provider is to go on without a connection.
func (r *Request) Background() bool {
	return r.dialect == dialect.OpenAIResponses && field(r.root, "background").Kind() == 't'
}

// MaxOutput is the request's limit on output tokens, or 0.
func (r *Request) MaxOutput() int64 {
	return max(0, cmp.Or(
		field(r.root, "maxcompletiontokens"), field(r.root, "maxtokens"), field(r.root, "maxoutputtokens"),
		field(r.root, "generationconfig", "maxoutputtokens"),
	).Int())
}

// WantsAudio reports whether the answer is to be spoken.
func (r *Request) WantsAudio() bool {
	for modality := range cmp.Or(field(r.root, "modalities"), field(r.root, "generationconfig", "responsemodalities")).Each() {
		if strings.EqualFold(modality.Text(), "audio") {
			return true
		}
	}
	return false
}

// Check refuses a request for an answer that is malformed, or that could not be
// guarded under any policy.
func (r *Request) Check() error {
	stream, choices := field(r.root, "stream").Kind(), cmp.Or(field(r.root, "n"), field(r.root, "generationconfig", "candidatecount"))
	switch {
	case r.dialect != dialect.Gemini && stream != 0 && stream != 't' && stream != 'f':
		return invalid(`"stream" must be true or false`)
	case (r.dialect == dialect.OpenAIChat || r.dialect == dialect.Anthropic) && field(r.root, "messages").Kind() != '[':
		return invalid(`"messages" must be a list`)
	case r.dialect == dialect.Gemini && field(r.root, "contents").Kind() != '[' && field(r.root, "contents").Kind() != '{':
		return invalid(`"contents" must be a list`)
	case r.dialect != dialect.Gemini && r.Model() == "" && field(r.root, "prompt", "id") == nil:
		return invalid(`"model" must name a model`)
	case choices != nil && choices.Int() != 1 && choices.String() != "0" && choices.String() != "1.0":
		return invalid("%q must be 1: a generation is one answer, so ask for each choice in a request of its own", choices.Key)
	case r.Background() && !r.Streamed():
		return invalid(`"background" needs "stream": an answer that is fetched later would pass no guardrail`)
	}
	return nil
}

// AskForUsage makes a chat stream end with its usage, and reports whether the
// client had not asked for that itself.
func (r *Request) AskForUsage() bool {
	options := r.root.Get("stream_options")
	switch {
	case r.dialect != dialect.OpenAIChat || !r.Streamed() || options.Get("include_usage").Kind() == 't':
		return false
	case options.Kind() == '{':
		options.Put("include_usage", "true")
	default:
		r.root.Put("stream_options", `{"include_usage":true}`)
	}
	return true
}

// Echoes returns the strings that a response gives back as the client wrote them.
func (r *Request) Echoes() (echoes []string) {
	for _, setting := range r.root.Kids() {
		if setting.Key == "stop_sequences" || r.dialect == dialect.OpenAIResponses && setting.Key != "input" {
			setting.Walk(func(n *tree.Node) bool {
				echoes = append(echoes, n.Key, n.Text())
				return true
			})
		}
	}
	return echoes
}

// Unseal gives each signed thinking block whose signature open knows its original
// text and signature again.
func (r *Request) Unseal(open func(sealed string) (thinking, signature string, ok bool)) {
	for key, list := range map[string]string{"thinking": "content", "text": "reasoning_details"} {
		for block := range r.root.Each("messages", list) {
			if thinking, signature, ok := open(block.Get("signature").Text()); ok {
				block.Put(key, tree.Quote(thinking))
				block.Put("signature", tree.Quote(signature))
			}
		}
	}
}

func rawJSON(n *tree.Node) jsontext.Value {
	if n.Kind() == 0 {
		return nil
	}
	return jsontext.Value(n.String())
}
