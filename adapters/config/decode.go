package config

import (
	"encoding"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// decode fills v from the value at doc, going by json tags. A mapping or a list
// may be left empty; no value is converted to another type.
func decode(doc document, v reflect.Value) error {
	n := doc.node
	switch target := v.Addr().Interface().(type) {
	case *jsontext.Value:
		var err error
		*target, err = json.Marshal(n)
		return err
	case encoding.TextUnmarshaler:
		// A list or a mapping has no text, and gets the message on what is expected.
		if err := target.UnmarshalText([]byte(n.text)); err != nil {
			return doc.errorf("%w", err)
		}
		return nil
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		return decode(doc, v.Elem())
	}
	want := kindOf(v.Kind())
	switch {
	case n.kind == kindNull && (want == kindMap || want == kindList):
		return nil
	case n.kind != want && want == kindString && n.isScalar():
		return doc.errorf("must be text; put %s in quotes", n.text)
	case n.kind != want:
		return doc.errorf("must be %s, but is %s", want, n.kind)
	}
	switch v.Kind() {
	case reflect.Struct:
		return decodeStruct(doc, v)
	case reflect.Map:
		return decodeMap(doc, v)
	case reflect.Slice:
		return decodeList(doc, v)
	case reflect.String:
		v.SetString(n.text)
	default:
		if json.Unmarshal([]byte(n.text), v.Addr().Interface()) != nil {
			return doc.errorf("must be a whole number of up to 18 digits, with no point or exponent")
		}
	}
	return nil
}

func kindOf(k reflect.Kind) kind {
	switch k {
	case reflect.Struct, reflect.Map:
		return kindMap
	case reflect.Slice:
		return kindList
	case reflect.String:
		return kindString
	case reflect.Bool:
		return kindBool
	default:
		return kindNumber
	}
}

func decodeStruct(doc document, v reflect.Value) error {
	fields := fieldsOf(v.Type())
	for _, key := range doc.node.keys {
		f, ok := fields[key]
		if !ok {
			return doc.at(key).errorf("unknown field; %s", suggest(key, slices.Sorted(maps.Keys(fields))))
		}
		if err := decode(doc.at(key), v.FieldByIndex(f.Index)); err != nil {
			return err
		}
	}
	return nil
}

func decodeMap(doc document, v reflect.Value) error {
	for _, key := range doc.node.keys {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := decode(doc.at(key), value); err != nil {
			return err
		}
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), value)
	}
	return nil
}

func decodeList(doc document, v reflect.Value) error {
	for i := range doc.node.items {
		item := reflect.New(v.Type().Elem()).Elem()
		if err := decode(doc.at(strconv.Itoa(i)), item); err != nil {
			return err
		}
		v.Set(reflect.Append(v, item))
	}
	return nil
}

// fieldsOf returns a struct's fields by the names that they have in a file.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = f
		}
	}
	return fields
}

// suggest names the known field nearest to a typo, or all if none is near.
func suggest(typo string, known []string) string {
	if meant := nearest(typo, known, 1+len(typo)/4); meant != "" {
		return "did you mean " + meant + "?"
	}
	return "the fields here are " + strings.Join(known, ", ")
}

// nearest returns the known word that is fewest edits from typo, if within that many.
func nearest(typo string, known []string, within int) (best string) {
	for _, word := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(typo), strings.ToLower(word)); d <= within {
			best, within = word, d-1
		}
	}
	return best
}

// MarshalJSONTo writes n as JSON, with every digit of its numbers.
func (n *node) MarshalJSONTo(enc *jsontext.Encoder) error {
	switch n.kind {
	case kindMap:
		values := make(map[string]*node, len(n.fields))
		for key, f := range n.fields {
			values[key] = f.value
		}
		return json.MarshalEncode(enc, values, json.Deterministic(true))
	case kindList:
		return json.MarshalEncode(enc, n.items)
	case kindString:
		return enc.WriteToken(jsontext.String(n.text))
	case kindNull:
		return enc.WriteToken(jsontext.Null)
	default:
		return enc.WriteValue(jsontext.Value(n.text))
	}
}
