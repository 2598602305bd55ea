package policy

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
)

// maxCost bounds one evaluation, in CEL's units of about one operation each.
const maxCost = 2_000_000

// scope says which variables an expression sees.
type scope func() (*cel.Env, error)

var (
	toolScope = newScope(cel.Variable("args", cel.DynType))
	textScope = newScope(cel.Variable("text", cel.StringType), cel.Variable("json", cel.DynType))
)

func newScope(own ...cel.EnvOption) scope {
	return sync.OnceValues(func() (*cel.Env, error) {
		return cel.NewEnv(append(own,
			cel.Variable("generation", cel.StringType),
			cel.Variable("principal", cel.StringType),
			cel.Variable("session", cel.StringType),
			cel.Variable("operation", cel.StringType),
			cel.Variable("metadata", cel.MapType(cel.StringType, cel.StringType)),
			cel.CrossTypeNumericComparisons(true),
			cel.OptionalTypes(),
			cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
			ext.Strings(),
		)...)
	})
}

// expr is a compiled CEL expression that gives a value of a known type.
type expr struct {
	program cel.Program
	want    *cel.Type
}

func compileExpr(source string, in scope, want *cel.Type) (expr, error) {
	if strings.TrimSpace(source) == "" {
		return expr{}, errors.New("needs a CEL expression")
	}
	env, err := in()
	if err != nil {
		return expr{}, err
	}
	tree, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return expr{}, fmt.Errorf("%s, at column %d of the expression",
			strings.TrimSuffix(first.Message, " (in container '')"), first.Location.Column()+1)
	}
	// The type of a JSON field is known only when the expression runs.
	if got := tree.OutputType(); want != cel.DynType && !got.IsExactType(want) && !got.IsExactType(cel.DynType) {
		return expr{}, fmt.Errorf("must give a %s, but gives %s", want, got)
	}
	if len(ast.MatchDescendants(ast.NavigateAST(tree.NativeRep()), roundsIntegers)) > 0 {
		return expr{}, errors.New("write a number this large as an integer: next to a double, integers past 2^53 are rounded")
	}
	program, err := env.Program(tree, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize), cel.CustomDecoratorV2(mixNumbers))
	return expr{program, want}, err
}

func roundsIntegers(e ast.NavigableExpr) bool {
	d, ok := e.AsLiteral().(types.Double)
	return ok && math.Abs(float64(d)) >= maxExact && math.Abs(float64(d)) <= 1<<64
}

// eval runs e. Its errors quote no value.
func (e expr) eval(vars *bindings) (ref.Val, error) {
	vars.refused = nil
	out, _, err := e.program.Eval(vars)
	switch {
	case vars.refused != nil:
		return nil, vars.refused
	case err != nil:
		return nil, explainEval(err)
	case e.want != cel.DynType && out.Type().TypeName() != e.want.TypeName():
		return nil, fmt.Errorf("it did not give a %s", e.want)
	}
	return out, nil
}

// explainEval picks fixed words for an error of CEL, whose own may quote a value.
func explainEval(err error) error {
	switch message := err.Error(); {
	case strings.HasPrefix(message, "no such key"), strings.HasPrefix(message, "index out of"):
		return errors.New("it reads a field or an item that is not there")
	case strings.HasPrefix(message, "no such overload"):
		return errors.New("a value has the wrong type for its operator")
	case strings.Contains(message, "cost limit exceeded"):
		return errors.New("it takes too many steps")
	default:
		return errors.New("an operation failed")
	}
}
