package policy

import (
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// maxExact is the integer up to which a double holds every integer.
const maxExact = 1 << 53

var arithmetic = map[string]func(a, b ref.Val) ref.Val{
	operators.Add:      operator(traits.Adder.Add),
	operators.Subtract: operator(traits.Subtractor.Subtract),
	operators.Multiply: operator(traits.Multiplier.Multiply),
	operators.Divide:   operator(traits.Divider.Divide),
}

// mixNumbers lets + - * / take an integer and a double, which CEL refuses. JSON
// has one kind of number, so args.price * 1.2 must work for 40 as for 40.5.
func mixNumbers(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok || arithmetic[call.Function()] == nil {
		return step, nil
	}
	apply := arithmetic[call.Function()]
	return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(args ...ref.Val) ref.Val {
		return apply(widen(args[0], args[1]), widen(args[1], args[0]))
	}), nil
}

func operator[T any](method func(T, ref.Val) ref.Val) func(a, b ref.Val) ref.Val {
	return func(a, b ref.Val) ref.Val {
		if receiver, ok := a.(T); ok {
			return method(receiver, b)
		}
		return types.NoSuchOverloadErr()
	}
}

// widen makes an integer a double if the other operand is one and nothing is lost.
func widen(v, other ref.Val) ref.Val {
	if n, ok := v.(types.Int); ok && other.Type() == types.DoubleType && -maxExact <= n && n <= maxExact {
		return types.Double(n)
	}
	return v
}
