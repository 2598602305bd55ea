package dialect

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain/event"
)

const (
	// maxValues bounds the index of one event, which takes more room than the
	// shortest values do. keepValues is the most that outlives its event.
	maxValues  = 1 << 20
	keepValues = 1 << 10
)

var (
	errTooManyValues = errors.New("too many values")
	errNotJSON       = errors.New("not JSON")
)

// A string may end inside a character, and value.get finds the repeated names
// that matter for less than the decoder would take.
var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// document is the JSON of one event, checked and indexed in one pass. Providers
// order their fields as they like, and the index lets a grammar take them in
// its own order without copying any.
type document struct {
	data  []byte
	nodes []node
	// misfit describes the first field that was not as a grammar needed it.
	misfit string
	shape  shape

	src bytes.Buffer
	dec jsontext.Decoder
}

// node is one value. Those inside it follow it directly, up to after.
type node struct {
	key      []byte
	from, to int
	after    int
}

// entered reports whether any grammar looks inside the field named key. Others,
// such as log probabilities and arguments, are checked but not indexed.
func entered(key []byte) bool {
	switch string(key) {
	case "choices", "delta", "message", "content", "error",
		"tool_calls", "function", "function_call", "custom", "reasoning_details", "thinking",
		"response", "output", "item", "part", "summary", "incomplete_details", "environment",
		"content_block",
		"candidates", "parts", "functionCall", "partialArgs", "promptFeedback":
		return true
	}
	return false
}

// parse indexes data, which must be one JSON value, and returns that value.
func (d *document) parse(data []byte) (value, error) {
	if d.reuse(data) {
		return value{d, 0}, nil
	}
	return d.scan(data)
}

func (d *document) scan(data []byte) (value, error) {
	if cap(d.nodes) > keepValues {
		d.nodes = nil
	}
	d.data, d.nodes, d.misfit = data, d.nodes[:0], ""
	d.src = *bytes.NewBuffer(data) // the decoder reads a Buffer in place
	d.dec.Reset(&d.src, lenient...)
	if err := d.index(nil, true); err != nil {
		return value{}, err
	}
	if len(bytes.TrimSpace(data[d.nodes[0].to:])) > 0 {
		return value{}, errNotJSON
	}
	return value{d, 0}, nil
}

// index adds the next value, and if enter is set the values inside it.
func (d *document) index(key []byte, enter bool) error {
	at := len(d.nodes)
	if at == maxValues {
		return errTooManyValues
	}
	var kind jsontext.Kind
	if enter {
		kind = d.dec.PeekKind()
	}
	if kind != '{' && kind != '[' {
		raw, err := d.dec.ReadValue()
		to := int(d.dec.InputOffset())
		d.nodes = append(d.nodes, node{key, to - len(raw), to, at + 1})
		return err
	}
	if _, err := d.dec.ReadToken(); err != nil {
		return err
	}
	d.nodes = append(d.nodes, node{key: key, from: int(d.dec.InputOffset()) - 1})
	for d.more() {
		if err := d.member(kind == '{', key); err != nil {
			return err
		}
	}
	_, err := d.dec.ReadToken()
	d.nodes[at].to, d.nodes[at].after = int(d.dec.InputOffset()), len(d.nodes)
	return err
}

// more reports whether anything but a closing bracket comes next. The decoder
// still judges whatever does, so this look ahead can be cheaper than its own.
func (d *document) more() bool {
	for _, c := range d.data[d.dec.InputOffset():] {
		if c > ' ' {
			return c != '}' && c != ']'
		}
	}
	return true
}

// member adds a field of an object, or an element under its array's key.
func (d *document) member(named bool, key []byte) error {
	if !named {
		return d.index(key, true)
	}
	quoted, err := d.dec.ReadValue()
	if err != nil {
		return err
	}
	to := int(d.dec.InputOffset())
	key = unquoted(d.data[to-len(quoted) : to])
	return d.index(key, entered(key))
}

// unquoted returns the text of a JSON string, in place if it has no escapes.
func unquoted(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') >= 0 {
		return []byte(event.Unquote(quoted))
	}
	return quoted[1 : len(quoted)-1]
}
