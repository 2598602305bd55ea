package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"reflect"
	"slices"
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
	t, err := template.New("describe").Funcs(exactFuncs).Option("missingkey=error").Parse(source)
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
		switch exact := number(v).exact(); {
		case exact.Sign() == 0:
			return number("")
		case strings.ContainsAny(string(v), "eE"):
			places, _ := exact.FloatPrec()
			return number(exact.FloatString(places))
		}
		return number(v)
	}
	return v
}

// number prints exactly under any verb of printf, which would take a json.Number for
// a string and cut 4000 to 40 for "%.2f". Zero is empty, so that "if" takes it for false.
type number string

func (n number) exact() *big.Rat {
	exact, _ := new(big.Rat).SetString(cmp.Or(string(n), "0"))
	return exact
}

func (n number) Format(f fmt.State, verb rune) {
	text := cmp.Or(string(n), "0")
	// Zeros are added, but no digit is rounded away.
	if places, ok := f.Precision(); ok && verb == 'f' {
		exact := n.exact()
		has, _ := exact.FloatPrec()
		text = exact.FloatString(max(places, has))
	}
	_, _ = io.WriteString(f, text)
}

// exactFuncs replace the built-in functions that would mislead an approver: those
// compare two numbers as strings, and print half a value for a verb that does not fit.
var exactFuncs = template.FuncMap{
	"printf": printf,
	"eq":     oneOf,
	"ne":     func(a, b any) bool { return !oneOf(a, b) },
	"lt":     ordered(func(order int) bool { return order < 0 }),
	"le":     ordered(func(order int) bool { return order <= 0 }),
	"gt":     ordered(func(order int) bool { return order > 0 }),
	"ge":     ordered(func(order int) bool { return order >= 0 }),
}

func printf(format string, args ...any) (string, error) {
	// A trial without the model's text, which could itself hold fmt's mark of a misfit.
	blanks := slices.Clone(args)
	for i, arg := range args {
		if _, ok := arg.(string); ok {
			blanks[i] = ""
		}
	}
	if strings.Contains(fmt.Sprintf(strings.ReplaceAll(format, "%%", ""), blanks...), "%!") {
		return "", errors.New("a verb does not fit its value")
	}
	return fmt.Sprintf(format, args...), nil
}

// compare orders two numbers, of the call or of the template, or two strings.
func compare(a, b any) (order int, ok bool) {
	if x, ok := a.(string); ok {
		y, ok := b.(string)
		return cmp.Compare(x, y), ok
	}
	x, y := numeric(a), numeric(b)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

func numeric(v any) *big.Rat {
	switch v.(type) {
	case number, int, float64:
		return number(fmt.Sprint(v)).exact()
	}
	return nil
}

func oneOf(a any, others ...any) bool {
	return slices.ContainsFunc(others, func(b any) bool {
		order, ok := compare(a, b)
		return ok && order == 0 || reflect.DeepEqual(a, b)
	})
}

func ordered(holds func(order int) bool) func(a, b any) (bool, error) {
	return func(a, b any) (bool, error) {
		order, ok := compare(a, b)
		if !ok {
			return false, errors.New("the values have no order")
		}
		return holds(order), nil
	}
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
