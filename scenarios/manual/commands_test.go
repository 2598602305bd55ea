package manual

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func binary(t *testing.T) string {
	path, err := rig.Binary()
	rig.Check(t, err)
	return path
}

func TestCommandsThatAreNotRunParse(t *testing.T) {
	t.Parallel()
	tried := map[string]bool{}
	eachOfTheManual(t, func(t *testing.T, p *page) {
		sources := slices.DeleteFunc(p.spans, func(span string) bool { return !strings.Contains(span, "draftgate ") })
		for _, b := range p.shell {
			if b.notRun {
				sources = append(sources, b.text)
			}
		}
		for _, source := range sources {
			if !tried[source] {
				tried[source] = true
				if err := parses(binary(t), source); err != nil {
					t.Errorf("%s: %v", p.name, err)
				}
			}
		}
	})
}

// parses tries each draftgate command in a script with --help, which ends it once its
// words are known.
func parses(binary, script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return fmt.Errorf("%w in: %s", err, script)
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "draftgate" {
			continue
		}
		var args []string
		for _, word := range call.Args[1:] {
			args = append(args, strings.Trim(script[word.Pos().Offset():word.End().Offset()], `"'`))
		}
		if out, err := exec.Command(binary, append(args, "--help")...).CombinedOutput(); err != nil {
			return fmt.Errorf("draftgate %s: %s", strings.Join(args, " "), out)
		}
	}
	return nil
}

func TestThePageOnTheCommandLineLacksNothing(t *testing.T) {
	t.Parallel()
	spans := "\n" + strings.Join(everyPage(t)["docs/cli.md"].spans, " \n") + " "
	next := func(words ...string) []string {
		out, err := exec.Command(binary(t), append([]string{"__complete"}, words...)...).Output()
		rig.Check(t, err)
		return regexp.MustCompile(`(?m)^\S+`).FindAllString(string(out), -1)
	}
	var visit func(command ...string)
	visit = func(command ...string) {
		for _, flag := range next(append(command, "--")...) {
			if !strings.Contains(spans, flag+" ") {
				t.Errorf("docs/cli.md lacks %s of %v", flag, command)
			}
		}
		for _, word := range next(append(command, "")...) {
			longer := append(slices.Clip(command), word)
			if len(command) > 0 && command[0] == "completion" { // whose words are arguments
				continue
			}
			if !strings.Contains(spans, "\n"+strings.Join(longer, " ")+" ") {
				t.Errorf("docs/cli.md lacks %v", longer)
			}
			visit(longer...)
		}
	}
	visit()
}
