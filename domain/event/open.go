package event

import (
	"bytes"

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
		{"prompt_version", o.PromptVersion}, {"operation", o.Operation},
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

// Equal reports whether two open events say the same, whatever the order of
// their keys.
func (o Open) Equal(other Open) bool {
	return bytes.Equal(o.sorted(), other.sorted())
}

func (o Open) sorted() []byte {
	// Every raw value in o has been through the decoder, so neither step fails.
	data, _ := json.Marshal(o)
	data, _ = jsontext.AppendFormat(nil, data, jsontext.ReorderRawObjects(true))
	return data
}
