package dialect

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/draftgate/draftgate/domain/event"
)

// partialArgs builds the arguments of a call from values that arrive one at a
// time, each with its JSONPath, and long strings in several pieces.
type partialArgs struct {
	root *argument
	size int // of all that the response has sent this way
}

// argument is a value under construction.
type argument struct {
	kind     byte // '{', '[', '"', or 'v' for another value; 0 until it is known
	text     []byte
	open     bool // a string that is to continue
	joiner   event.Joiner
	keys     []string
	children map[string]*argument
}

// pathStep matches .name, [0], ['name'] or ["name"].
var pathStep = regexp.MustCompile(`^(?:\.([^.\[]+)|\[(\d+)\]|\['((?:[^'\\]|\\['\\])*)'\]|\["((?:[^"\\]|\\["\\])*)"\])`)

var unescapeName = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`)

func (p *partialArgs) set(a *answer, arg value) {
	text, more := arg.get("stringValue"), arg.get("willContinue").isTrue()
	literal := arg.get("numberValue").or(arg.get("boolValue")).raw()
	if literal == nil && arg.field("nullValue").exists() {
		literal = []byte("null")
	}
	at := p.find(a, arg.get("jsonPath").text())
	switch {
	case at != nil && (at.open && literal == nil || at.kind == 0 && text.exists()):
		literal = []byte(escape(at.joiner.Join(text.text())))
		at.kind, at.open = '"', more
	case at != nil && at.kind == 0 && literal != nil:
		at.kind = 'v'
	case at != nil && at.kind != 0 && literal == nil && text.text() == "": // marks only the value's end
		return
	default:
		a.malformed("has partial arguments that do not fit together")
		return
	}
	at.text = append(at.text, literal...)
	if p.size += len(literal); p.size > a.limits.Output {
		a.exceed("the arguments of tool calls are larger than %d bytes (limits.output)", a.limits.Output)
	}
}

// find returns the value at path, making it if need be, or nil if none can be.
func (p *partialArgs) find(a *answer, path string) *argument {
	path, ok := strings.CutPrefix(path, "$")
	if !ok || a.fault != nil {
		return nil
	}
	if p.root == nil {
		p.root = &argument{kind: '{'}
	}
	at := p.root
	for depth := 1; path != ""; depth++ {
		if depth > a.limits.JSONDepth {
			a.exceed("the arguments of a tool call have more than %d levels (limits.json_depth)", a.limits.JSONDepth)
			return nil
		}
		step := pathStep.FindStringSubmatch(path)
		if step == nil {
			return nil
		}
		kind, key := byte('{'), step[1]+unescapeName.Replace(step[3]+step[4])
		if step[2] != "" {
			kind, key = '[', step[2]
		}
		if at.kind != 0 && at.kind != kind {
			return nil
		}
		if at.children[key] == nil {
			// A hole in an array would be an element that was lost.
			if kind == '[' && key != strconv.Itoa(len(at.keys)) {
				return nil
			}
			if at.children == nil {
				at.children = map[string]*argument{}
			}
			at.kind, at.keys, at.children[key] = kind, append(at.keys, key), &argument{}
			p.size += len(key) + len(`"":,`)
		}
		at, path = at.children[key], path[len(step[0]):]
	}
	return at
}

func (arg *argument) appendJSON(out []byte) []byte {
	switch arg.kind {
	case '"':
		return append(out, `"`+string(arg.text)+arg.joiner.Tail()+`"`...)
	case '{', '[':
		out = append(out, arg.kind)
		for i, key := range arg.keys {
			if i > 0 {
				out = append(out, ',')
			}
			if arg.kind == '{' {
				out = append(out, `"`+escape(key)+`":`...)
			}
			out = arg.children[key].appendJSON(out)
		}
		if arg.kind == '{' {
			return append(out, '}')
		}
		return append(out, ']')
	default:
		return append(out, arg.text...)
	}
}
