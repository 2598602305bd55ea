package tree

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// maxValues bounds a tree, which takes far more room than the shortest values do.
const maxValues = 1 << 21

// The errors of Parse. Neither quotes the input.
var (
	ErrTooLarge = fmt.Errorf("has more than %d JSON values", maxValues)
	ErrNotJSON  = errors.New("is not valid JSON")
)

// A string may end inside a character.
var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

type parser struct {
	dec   jsontext.Decoder
	src   bytes.Buffer
	text  string
	count int
	// free has nodes and kids room for lists of them, to spare allocations.
	free  []Node
	kids  []*Node
	stack []*Node
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Parse reads one JSON value, and keeps no hold on data. Of fields with the same
// name only the last is kept, so that no later reader can take another.
func Parse(data []byte) (*Node, error) {
	p := parsers.Get().(*parser)
	p.src, p.text, p.count = *bytes.NewBuffer(data), string(data), 0
	p.dec.Reset(&p.src, lenient...)
	root, err := p.value(nil)
	switch end := int(p.dec.InputOffset()); {
	case errors.Is(err, ErrTooLarge):
	case err != nil || strings.TrimSpace(p.text[end:]) != "":
		err = fmt.Errorf("%w after byte %d", ErrNotJSON, end)
	}
	p.src, p.text, p.free, p.kids = bytes.Buffer{}, "", nil, nil
	p.dec.Reset(&p.src)
	if err != nil {
		return nil, err
	}
	if len(data) < 64<<10 {
		parsers.Put(p)
	}
	return root, nil
}

// Must is Parse for JSON that the caller has made.
func Must(text string) *Node {
	n, err := Parse([]byte(text))
	if err != nil {
		panic("tree: the text " + err.Error())
	}
	return n
}

const slab = 16

func (p *parser) value(parent *Node) (*Node, error) {
	if p.count++; p.count > maxValues {
		return nil, ErrTooLarge
	}
	if len(p.free) == 0 {
		p.free = make([]Node, slab)
	}
	n := &p.free[0]
	p.free, n.parent = p.free[1:], parent
	kind := p.dec.PeekKind()
	if kind != '{' && kind != '[' {
		var err error
		n.From, n.raw, err = p.scalar()
		return n, err
	}
	if _, err := p.dec.ReadToken(); err != nil {
		return nil, err
	}
	n.From = int(p.dec.InputOffset()) - 1
	base := len(p.stack)
	for next := p.dec.PeekKind(); next != '}' && next != ']'; next = p.dec.PeekKind() {
		key := `""`
		var err error
		if kind == '{' {
			if _, key, err = p.scalar(); err != nil {
				return nil, err
			}
		}
		kid, err := p.value(n)
		if err != nil {
			return nil, err
		}
		kid.Key, p.stack = unquote(key), append(p.stack, kid)
	}
	if _, err := p.dec.ReadToken(); err != nil {
		return nil, err
	}
	n.raw, n.kids = p.text[n.From:p.dec.InputOffset()], p.pop(base)
	if kind == '{' && repeats(n.kids) {
		last := map[string]*Node{}
		for _, kid := range n.kids {
			last[kid.Key] = kid
		}
		n.Drop(func(kid *Node) bool { return last[kid.Key] != kid })
	}
	return n, nil
}

func (p *parser) scalar() (from int, raw string, err error) {
	value, err := p.dec.ReadValue()
	to := int(p.dec.InputOffset())
	return to - len(value), p.text[to-len(value) : to], err
}

// pop takes the nodes from base on off the stack.
func (p *parser) pop(base int) []*Node {
	count := len(p.stack) - base
	if count > len(p.kids) {
		p.kids = make([]*Node, max(slab, count))
	}
	kids := p.kids[:count:count]
	copy(kids, p.stack[base:])
	p.kids, p.stack = p.kids[count:], slices.Delete(p.stack, base, len(p.stack))
	return kids
}

// repeats reports whether two fields may have the same name.
func repeats(fields []*Node) bool {
	if len(fields) > 2*slab {
		return true
	}
	for i, field := range fields {
		if slices.ContainsFunc(fields[:i], func(other *Node) bool { return other.Key == field.Key }) {
			return true
		}
	}
	return false
}
