package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"
)

// maxDescription bounds what an approver is asked to read. The arguments are shown
// whole beside it.
const maxDescription = 2000

func compileDescribe(source string) (*template.Template, error) {
	if source == "" {
		return nil, nil
	}
	t, err := template.New("describe").Option("missingkey=error").Parse(source)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "template: "))
	}
	return t, nil
}

// describe puts a call in one line for the person who approves it.
func describe(t *template.Template, call Call, args any) (string, error) {
	var b strings.Builder
	if t == nil {
		b.WriteString(call.Name + " " + string(call.Arguments))
	} else if t.Execute(&b, plainNumbers(args)) != nil {
		return "", errors.New("the template reads a field that is not there, or is of another type")
	}
	return oneLine(b.String()), nil
}

// plainNumbers writes out exponents, since 4e3 is easily taken for a small amount.
// It changes v in place.
func plainNumbers(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, value := range v {
			v[key] = plainNumbers(value)
		}
	case []any:
		for i, value := range v {
			v[i] = plainNumbers(value)
		}
	case json.Number:
		if exact, ok := new(big.Rat).SetString(string(v)); ok && strings.ContainsAny(string(v), "eE") {
			places, _ := exact.FloatPrec()
			return number(exact.FloatString(places))
		}
		return number(v)
	}
	return v
}

// number prints exactly under any verb of printf, which would take a json.Number for
// a string and cut 4000 to 40 for "%.2f".
type number string

func (n number) Format(f fmt.State, verb rune) {
	text := string(n)
	// Zeros are added, but no digit is rounded away.
	if places, ok := f.Precision(); ok && verb == 'f' {
		exact, _ := new(big.Rat).SetString(text)
		has, _ := exact.FloatPrec()
		text = exact.FloatString(max(places, has))
	}
	_, _ = io.WriteString(f, text)
}

// oneLine spells out whatever could break, hide or reorder the line, so that an
// argument cannot pass for the policy's own words on the next one.
func oneLine(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case b.Len() >= maxDescription:
			return fmt.Sprintf("%s… (%d more characters)", b.String(), utf8.RuneCountInString(text[i:]))
		case unicode.IsGraphic(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
