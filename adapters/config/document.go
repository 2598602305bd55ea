package config

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"
)

// Error is a mistake in a configuration.
type Error struct {
	File string
	// Line counts from 1. It is 0 if the file as a whole is at fault.
	Line int
	// Field is a path such as policies.payments.checks[0].expr, or empty.
	Field string
	Err   error
}

func (e *Error) Error() string {
	where := e.File
	if e.Line > 0 {
		where += fmt.Sprintf(": line %d", e.Line)
	}
	if e.Field != "" {
		where += ": " + e.Field
	}
	// The file's own text may be quoted, and must not steer a terminal.
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, where+": "+e.Err.Error())
}

func (e *Error) Unwrap() error { return e.Err }

// document is a place in a file, at which an error can be reported.
type document struct {
	file  string
	field string
	line  int
	node  *node // nil where the file says nothing
}

// read decodes data into the struct that into points to, and returns its top.
func read(name string, data []byte, into any) (document, error) {
	doc := document{file: name}
	root, err := parseYAML(doc, data)
	if err != nil || root == nil {
		return doc, err
	}
	doc.node, doc.line = root, root.line
	return doc, decode(doc, reflect.ValueOf(into).Elem())
}

// at descends by keys and list indexes. Past what the file holds, the line
// stays that of the last thing found.
func (d document) at(path ...string) document {
	for _, step := range path {
		parent := d.node
		d.node = nil
		if i, err := strconv.Atoi(step); err == nil && parent != nil && i >= 0 && i < len(parent.items) {
			d = d.item(i)
			d.node = parent.items[i]
			d.line = d.node.line
			continue
		}
		d = d.key(step)
		if parent != nil {
			if f, ok := parent.fields[step]; ok {
				d.node, d.line = f.value, f.line
			}
		}
	}
	return d
}

func (d document) key(name string) document {
	if d.field != "" {
		d.field += "."
	}
	d.field += name
	return d
}

func (d document) item(i int) document {
	d.field += "[" + strconv.Itoa(i) + "]"
	return d
}

func (d document) onLine(line int) document {
	d.line = line
	return d
}

func (d document) errorf(format string, args ...any) error {
	return &Error{File: d.file, Line: d.line, Field: d.field, Err: fmt.Errorf(format, args...)}
}

// node is a value of JSON's data model that knows its line.
type node struct {
	kind   kind
	line   int
	text   string // of a scalar; a number's is valid JSON
	items  []*node
	keys   []string // in the file's order
	fields map[string]field
	// weight is about its length in bytes with every alias written out.
	weight int
}

type field struct {
	line  int // of the key
	value *node
}

// kind names a sort of value, in the words of an error message.
type kind string

const (
	kindNull   kind = "nothing"
	kindBool   kind = "true or false"
	kindNumber kind = "a number"
	kindString kind = "text"
	kindList   kind = "a list"
	kindMap    kind = "a mapping"
)

func (n *node) set(key string, f field) {
	n.keys = append(n.keys, key)
	n.fields[key] = f
	n.weight += len(key) + f.value.weight
}

func (n *node) isScalar() bool { return n.kind != kindNull && n.kind != kindList && n.kind != kindMap }
