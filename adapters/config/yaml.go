package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 2 << 20
	// maxWeight bounds what aliases may expand to.
	maxWeight  = 2 * maxFileBytes
	maxNesting = 512
)

// parseYAML returns the one value in data, or nil if there is none.
func parseYAML(doc document, data []byte) (*node, error) {
	if len(data) > maxFileBytes {
		return nil, doc.errorf("is larger than %d MiB", maxFileBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, doc.errorf("%w", err)
	}
	if jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true)) {
		// In JSON a tab can only be white space, which the YAML parser may refuse.
		data = bytes.ReplaceAll(data, []byte("\t"), []byte(" "))
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return nil, doc.onLine(i + 1).errorf("is not UTF-8; save the file in that encoding")
		}
	}
	tokens := lexer.Tokenize(text)
	if line := tooDeep(tokens); line > 0 {
		return nil, doc.onLine(line).errorf("is nested more than %d deep", maxNesting)
	}
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey()) // mapping names the field
	if err != nil {
		return nil, syntaxError(doc, lines, err)
	}
	var root *node
	for _, part := range parsed.Docs {
		if part.Body == nil || part.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, doc.onLine(lineOf(part.Body)).errorf("a second YAML document begins; remove the --- before it")
		}
		if root, err = (anchors{}).convert(doc, part.Body); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// tooDeep returns the line where nesting passes the limit, or 0. The parser's
// memory grows with the square of the depth.
func tooDeep(tokens token.Tokens) int {
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		block := t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType
		if depth > maxNesting || block && t.Position.Column > 4*maxNesting {
			return t.Position.Line
		}
	}
	return 0
}

var tabIndent = regexp.MustCompile(`^ *\t\s*[^\s#]`)

func syntaxError(doc document, lines []string, err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return doc.errorf("not valid YAML: %w", err)
	}
	line := syntax.GetToken().Position.Line
	// The parser may blame the line before the tab.
	for i := max(line, 1); i <= min(line+1, len(lines)); i++ {
		if tabIndent.MatchString(lines[i-1]) {
			return doc.onLine(i).errorf("is indented with a tab; YAML takes only spaces")
		}
	}
	return doc.onLine(line).errorf("not valid YAML: %s", syntax.GetMessage())
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

// anchors holds the values named so far.
type anchors map[string]*node

func (a anchors) convert(doc document, from ast.Node) (*node, error) {
	if from == nil {
		return &node{kind: kindNull, line: doc.line, weight: 1}, nil
	}
	doc = doc.onLine(lineOf(from))
	switch from := from.(type) {
	case *ast.AnchorNode:
		n, err := a.convert(doc, from.Value)
		a[from.Name.GetToken().Value] = n
		return n, err
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if n, ok := a[name]; ok {
			return n, nil
		}
		return nil, doc.errorf("no anchor &%s is complete before this; if *%[1]s is text, put it in quotes", name)
	case *ast.TagNode:
		n, err := a.convert(doc, from.Value)
		if err == nil && (from.Start.Value != "!!str" || !n.isScalar()) {
			err = doc.errorf("the YAML tag %s is not supported; if this is text, put it in quotes", from.Start.Value)
		}
		if err != nil {
			return nil, err
		}
		return &node{kind: kindString, line: n.line, text: n.text, weight: n.weight}, nil
	case *ast.MappingKeyNode:
		return a.convert(doc, from.Value)
	case *ast.MappingNode:
		return a.mapping(doc, from.Values)
	case *ast.MappingValueNode:
		return a.mapping(doc, []*ast.MappingValueNode{from})
	case *ast.SequenceNode:
		list := &node{kind: kindList, line: doc.line, weight: 1}
		for i, value := range from.Values {
			item, err := a.convert(doc.item(i), value)
			if err != nil {
				return nil, err
			}
			list.items = append(list.items, item)
			list.weight += item.weight
		}
		return list, checkWeight(doc, list)
	}
	k, text, err := scalar(from)
	if err != nil {
		return nil, doc.errorf("%w", err)
	}
	return &node{kind: k, line: doc.line, text: text, weight: 1 + len(text)}, nil
}

func (a anchors) mapping(doc document, pairs []*ast.MappingValueNode) (*node, error) {
	m := &node{kind: kindMap, line: doc.line, fields: map[string]field{}, weight: 1}
	var merged []*node
	for _, pair := range pairs {
		key, err := a.key(doc, pair.Key)
		if err != nil {
			return nil, err
		}
		here := doc.key(key).onLine(lineOf(pair.Key))
		if first, ok := m.fields[key]; ok {
			return nil, here.errorf("is a duplicate of the key on line %d", first.line)
		}
		value, err := a.convert(here, pair.Value)
		switch {
		case err != nil:
			return nil, err
		case !pair.Key.IsMergeKey():
			m.set(key, field{here.line, value})
		case value.kind == kindList:
			merged = append(merged, value.items...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		if source.kind != kindMap {
			return nil, doc.errorf("<< takes a mapping or a list of mappings")
		}
		for _, key := range source.keys {
			if _, ok := m.fields[key]; !ok {
				m.set(key, source.fields[key])
			}
		}
	}
	return m, checkWeight(doc, m)
}

// key returns a key as typed, even if it looks like a number or null.
func (a anchors) key(doc document, from ast.MapKeyNode) (string, error) {
	switch from.(type) {
	case *ast.AnchorNode, *ast.AliasNode, *ast.TagNode, *ast.MappingKeyNode:
		n, err := a.convert(doc, from)
		if err != nil {
			return "", err
		}
		if !n.isScalar() {
			return "", doc.onLine(lineOf(from)).errorf("a key must be text")
		}
		return n.text, nil
	}
	return from.GetToken().Value, nil
}

func checkWeight(doc document, n *node) error {
	if n.weight > maxWeight {
		return doc.errorf("aliases expand to more than %d MiB", maxWeight>>20)
	}
	return nil
}

// number takes a YAML number apart. The parser's own value would be rounded.
var number = regexp.MustCompile(`^(?:\+|(-))?(\d+(?:_\d+)*)?(?:\.(\d*))?([eE][-+]?\d+)?$`)

func scalar(from ast.Node) (kind, string, error) {
	text := from.GetToken().Value
	switch from := from.(type) {
	case *ast.NullNode:
		return kindNull, "null", nil
	case *ast.BoolNode:
		return kindBool, fmt.Sprint(from.Value), nil
	case *ast.LiteralNode:
		return kindString, from.Value.Value, nil
	case *ast.InfinityNode, *ast.NanNode:
		return "", "", fmt.Errorf("%s is not a number that JSON has", text)
	}
	if t := from.GetToken().Type; t == token.SingleQuoteType || t == token.DoubleQuoteType {
		return kindString, text, nil
	}
	parts := number.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		if integer, ok := from.(*ast.IntegerNode); ok { // 0x1F and the like
			return kindNumber, fmt.Sprint(integer.Value), nil
		}
		return kindString, text, nil
	}
	sign, whole, fraction, exponent := parts[1], strings.ReplaceAll(parts[2], "_", ""), parts[3], parts[4]
	if len(whole) > 1 && whole[0] == '0' {
		return "", "", fmt.Errorf("%s could be octal, decimal or text; drop the leading zero, or put it in quotes", text)
	}
	if whole == "" {
		whole = "0"
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	return kindNumber, sign + whole + fraction + exponent, nil
}
