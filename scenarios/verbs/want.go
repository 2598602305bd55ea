package verbs

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

func init() {
	Register("want CONDITION...", func(s *Script, args []string) error { return Holds(s.ReadFile("stdout"), args) })
	Register("save VARIABLE PATH", func(s *Script, args []string) error {
		value := gjson.Get(s.ReadFile("stdout"), args[1])
		if !value.Exists() {
			return fmt.Errorf("there is no %s", args[1])
		}
		s.Setenv(args[0], text(value))
		return nil
	})
	Register("unescape VARIABLE TEXT", func(s *Script, args []string) error {
		text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
		s.Setenv(args[0], text)
		return err
	})
	Register("repeat VARIABLE TEXT COUNT", func(s *Script, args []string) error {
		count, err := strconv.Atoi(args[2])
		s.Check(err)
		s.Setenv(args[0], strings.Repeat(args[1], count))
		return nil
	})
}

// Holds checks conditions on a JSON document. With a gjson path, each is one of:
//
//	PATH=VALUE   a string's text, or any other value's JSON, digit for digit
//	PATH~REGEXP  the same, matched
//	PATH         it exists
//	!CONDITION   the opposite
func Holds(doc string, conditions []string) (err error) {
	if !gjson.Valid(doc) && !gjson.Valid(strings.SplitN(doc, "\n", 2)[0]) {
		return fmt.Errorf("this is not JSON: %.300q", doc)
	}
	for _, condition := range conditions {
		path, negated := strings.CutPrefix(condition, "!")
		operator, operand := byte(0), ""
		if i := strings.IndexAny(path, "=~"); i >= 0 {
			path, operator, operand = path[:i], path[i], path[i+1:]
		}
		value := gjson.Get(doc, path)
		holds := value.Exists()
		switch operator {
		case '=':
			holds = holds && text(value) == operand
		case '~':
			holds = holds && regexp.MustCompile(operand).MatchString(text(value))
		}
		if holds == negated {
			err = errors.Join(err, fmt.Errorf("want %.300s, but %s is %.300s", condition, path, cmp.Or(value.Raw, "absent")))
		}
	}
	return err
}

func text(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}
