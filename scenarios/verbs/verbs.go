// Package verbs is the language of the scripts in scenarios/scripts, which run on
// testscript. Each file registers one group of verbs; scenarios/README.md lists them.
package verbs

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// Verb does one line of a script. Its error fails the script, unless the line
// begins with "!", which demands one and puts it in stderr.
type Verb func(s *Script, args []string) error

var commands = map[string]func(*testscript.TestScript, bool, []string){}

// Register adds a verb. Call it from init. The usage begins with the verb's name,
// and each further word outside [brackets] is a required argument.
func Register(usage string, verb Verb) {
	words := strings.Fields(optional.ReplaceAllString(usage, ""))
	name, required := words[0], len(words)-1
	if commands[name] != nil {
		panic("verbs: " + name + " is registered twice")
	}
	commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
		if len(args) < required {
			ts.Fatalf("usage: %s", usage)
		}
		s := ts.Value(scriptKey{}).(*Script)
		s.TestScript = ts
		switch err := verb(s, args); {
		case err == nil && negated:
			ts.Fatalf("%s succeeded, but should have failed", name)
		case err != nil && !negated:
			ts.Fatalf("%v", err)
		case err != nil:
			fmt.Fprintln(ts.Stderr(), err)
		}
	}
}

var optional = regexp.MustCompile(`\[[^]]*]`)

// Params runs the scripts in dir.
func Params(dir string) testscript.Params {
	return testscript.Params{Dir: dir, Cmds: commands, RequireUniqueNames: true, Setup: func(env *testscript.Env) error {
		server, err := rig.New(env.WorkDir, "")
		if err != nil {
			return err
		}
		env.Values[scriptKey{}] = &Script{Server: server, named: map[string]any{}}
		env.Setenv("DRAFTGATE_URL", server.URL)
		env.Setenv("DATA", server.Data)
		env.Defer(func() {
			err := server.Close()
			env.T().Log("the server's log:\n" + server.Log())
			if err != nil {
				env.T().Fatal("stopping the server: ", err)
			}
		})
		return nil
	}}
}

type scriptKey struct{}

// Script is one running script.
type Script struct {
	*testscript.TestScript
	// Server exists from the start, and runs after the verb serve.
	Server *rig.Server
	// Reply is the latest HTTP response.
	Reply rig.Reply

	named map[string]any
}

// Keep stores something for later lines, such as a viewer or a mock.
func Keep[T any](s *Script, name string, value T) { s.named[slot[T](name)] = value }

// Kept returns what Keep stored under this name and type, if anything.
func Kept[T any](s *Script, name string) (T, bool) {
	value, ok := s.named[slot[T](name)].(T)
	return value, ok
}

// Need is Kept, and fails the script if there is nothing.
func Need[T any](s *Script, name string) T {
	value, ok := Kept[T](s, name)
	if !ok {
		s.Fatalf("no earlier line has made the %s", slot[T](name))
	}
	return value
}

func slot[T any](name string) string { return fmt.Sprintf("%T %s", *new(T), name) }

// Print replaces stdout, which want and testscript's own verbs read.
func (s *Script) Print(text string) { fmt.Fprint(s.Stdout(), text) }

// File reads a file of the script, with each ${NAME} replaced by that variable.
func (s *Script) File(name string) string {
	return variable.ReplaceAllStringFunc(s.ReadFile(name), func(v string) string { return s.Getenv(v[2 : len(v)-1]) })
}

var variable = regexp.MustCompile(`\$\{[A-Z_]+}`)

// Body joins arguments as lines. @NAME stands for a File.
func (s *Script) Body(args []string) string {
	lines := make([]string, len(args))
	for i, arg := range args {
		if name, ok := strings.CutPrefix(arg, "@"); ok {
			arg = s.File(name)
		}
		lines[i] = arg
	}
	return strings.Join(lines, "\n")
}
