package policy

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/draftgate/draftgate/domain/strictjson"
)

// facts are what every expression knows of its generation.
type facts struct {
	generation, principal, session, operation string
	metadata                                  map[string]string
}

// bindings gives an expression its variables, and converts JSON as it is read.
type bindings struct {
	facts
	text    string
	value   any // args, or json
	notJSON bool

	// refused is set once the expression has read what CEL cannot be given. An
	// error value alone would not do: comparing lists or maps swallows it.
	refused error
}

var (
	_ cel.Activation = (*bindings)(nil)
	_ types.Adapter  = (*bindings)(nil)
)

func (b *bindings) Parent() cel.Activation { return nil }

func (b *bindings) ResolveName(name string) (any, bool) {
	switch name {
	case "args", "json":
		if b.notJSON {
			return b.refuse("the text cannot be read as JSON"), true
		}
		return b.NativeToValue(b.value), true
	case "text":
		return b.text, true
	case "generation":
		return b.generation, true
	case "principal":
		return b.principal, true
	case "session":
		return b.session, true
	case "operation":
		return b.operation, true
	case "metadata":
		return b.metadata, true
	}
	return nil, false
}

func (b *bindings) NativeToValue(v any) ref.Val {
	switch v := v.(type) {
	case map[string]any:
		return types.NewStringInterfaceMap(b, v)
	case []any:
		return types.NewDynamicList(b, v)
	case json.Number:
		if n, ok := celNumber(string(v)); ok {
			return n
		}
		return b.refuse("it reads a number that CEL would have to round")
	}
	return types.DefaultTypeAdapter.NativeToValue(v)
}

func (b *bindings) refuse(why string) ref.Val {
	b.refused = errors.New(why)
	return types.WrapErr(b.refused)
}

// celNumber makes a whole number an integer, however it is spelled. Any other
// becomes a double if it is that double's shortest spelling, as 0.1 is: such
// numbers keep their order, while 1000.00000000000000001 would pass for 1000.
func celNumber(number string) (ref.Val, bool) {
	d := strictjson.ParseDecimal(number)
	if d.Exp >= 0 {
		whole := d.Digits + strings.Repeat("0", d.Exp)
		if n, err := strconv.ParseInt(whole, 10, 64); err == nil {
			return types.Int(n), true
		}
		if n, err := strconv.ParseUint(whole, 10, 64); err == nil {
			return types.Uint(n), true
		}
	}
	f, err := strconv.ParseFloat(number, 64)
	nearInteger := d.Exp >= 0 && math.Abs(f) <= 1<<64 // it could pass for the largest or the smallest
	return types.Double(f), err == nil && !nearInteger && strictjson.ParseDecimal(strconv.FormatFloat(f, 'e', -1, 64)) == d
}
