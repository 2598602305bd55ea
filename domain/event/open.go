package event

import (
	"bytes"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
)

// MaxLabel bounds the strings by which generations are found.
const MaxLabel = 1024

// Check refuses fields that are out of bounds, and clears a null schema.
func (o *Open) Check() error {
	for _, label := range [][2]string{
		{"policy", o.Policy}, {"session", o.Session}, {"principal", o.Principal},
		{"prompt_version", o.PromptVersion}, {"operation", o.Operation}, {"traceparent", o.Traceparent},
	} {
		if len(label[1]) > MaxLabel {
			return domain.Errorf(domain.CodeInvalid, "%q is longer than %d bytes", label[0], MaxLabel)
		}
	}
	if o.Source != "" && o.Source != SourceModel && o.Source != SourceHuman {
		return domain.Errorf(domain.CodeInvalid, `"source" must be model or human`)
	}
	if o.Schema.Kind() == 'n' {
		o.Schema = nil
	}
	if o.Parent != "" {
		return domain.CheckID(`"parent"`, o.Parent)
	}
	return nil
}

var traceparentSyntax = regexp.MustCompile(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)

// Trace takes the caller's trace from a header, unless the fields name one. As the
// standard asks, a malformed header is passed over.
func (o *Open) Trace(header string) {
	if o.Traceparent == "" && header != "" && traceparentSyntax.MatchString(header) {
		o.Traceparent = header
	}
}

// Equal reports whether two open events say the same, whatever the order of
// their keys.
func (o Open) Equal(other Open) bool {
	o.Traceparent, other.Traceparent = "", "" // a retry is a span of its own
	return bytes.Equal(o.sorted(), other.sorted())
}

func (o Open) sorted() []byte {
	// Every raw value in o has been through the decoder, so neither step fails.
	data, _ := json.Marshal(o)
	data, _ = jsontext.AppendFormat(nil, data, jsontext.ReorderRawObjects(true))
	return data
}
