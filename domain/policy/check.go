package policy

import (
	"cmp"
	"fmt"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"

	"github.com/draftgate/draftgate/domain"
)

// check is a compiled Check.
type check struct {
	expr
	message string
}

func compileCheck(c Check, in scope) (check, error) {
	e, err := compileExpr(c.Expr, in, cel.BoolType)
	return check{e, cmp.Or(c.Message, c.Expr)}, err
}

// runChecks reports the first check that is false or cannot be evaluated.
func runChecks(what string, checks []check, vars *bindings) *domain.Fault {
	for _, c := range checks {
		out, err := c.eval(vars)
		if err == nil && out == types.True {
			continue
		}
		detail := fmt.Sprintf("%s fails a check: %s", what, c.message)
		if err != nil {
			detail += fmt.Sprintf(" (the check could not be evaluated: %v)", err)
		}
		return &domain.Fault{Reason: domain.CheckFailed, Detail: detail}
	}
	return nil
}
