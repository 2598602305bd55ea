package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/draftgate/draftgate/domain/strictjson"
)

// maxDigits bounds the length and the exponent of a number. Numbers are compared
// exactly, and 1e999999999 written out would fill the memory.
const maxDigits = 400

// decode turns strict JSON into maps, slices and scalars. A number stays text,
// as a json.Number.
func decode(raw jsontext.Value) (any, error) {
	v, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, errors.New("the syntax is broken") // err quotes the input
	}
	if !numbersFit(v) {
		return nil, fmt.Errorf("%w: a number has over %d digits, or an exponent past ±%[2]d", errTooLarge, maxDigits)
	}
	return v, nil
}

func numbersFit(v any) bool {
	switch v := v.(type) {
	case json.Number:
		_, exp := strictjson.SplitExponent(string(v))
		return len(v) <= maxDigits && -maxDigits <= exp && exp <= maxDigits
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !numbersFit(item) })
	case map[string]any:
		for _, item := range v {
			if !numbersFit(item) {
				return false
			}
		}
	}
	return true
}

// appendIdentity appends bytes that two values share only if they are equal.
func appendIdentity(b []byte, v any) []byte {
	switch v := v.(type) {
	case json.Number:
		return fmt.Append(b, strictjson.ParseDecimal(string(v)))
	case []any:
		b = append(b, '[')
		for _, item := range v {
			b = appendIdentity(b, item)
		}
		return append(b, ']')
	case map[string]any:
		b = append(b, '(')
		for _, key := range slices.Sorted(maps.Keys(v)) {
			b = appendIdentity(strconv.AppendQuote(b, key), v[key])
		}
		return append(b, ')')
	default:
		return fmt.Appendf(b, "%#v", v)
	}
}

// size is about the number of values in v; a long string or number counts as several.
func size(v any) int {
	n := 1
	switch v := v.(type) {
	case json.Number:
		_, exp := strictjson.SplitExponent(string(v))
		n += (len(v) + max(exp, -exp)) / 32
	case string:
		n += len(v) / bytesPerStep
	case []any:
		for _, item := range v {
			n += size(item)
		}
	case map[string]any:
		for key, item := range v {
			n += len(key)/bytesPerStep + size(item)
		}
	}
	return n
}
