package contract

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/draftgate/draftgate/scenarios/rig"
	"github.com/draftgate/draftgate/schemas"
)

// base is never fetched: the compiler has no loader.
const base = "https://draftgate.invalid/schemas/"

// config has tests of its own, beside its parser.
const config = "config.schema.json"

// documents are those that the server serves.
type documents struct {
	*testing.T
	files    map[string]any
	compiler *jsonschema.Compiler
	// met has the places that something real has answered to.
	met map[string]bool
}

func load(t *testing.T) *documents {
	d := &documents{T: t, files: map[string]any{}, compiler: jsonschema.NewCompiler(), met: map[string]bool{}}
	d.compiler.UseLoader(jsonschema.SchemeURLLoader{})
	d.compiler.AssertFormat()
	names, err := fs.Glob(schemas.Files, "*")
	rig.Check(t, err)
	for _, name := range names {
		data, err := schemas.Files.ReadFile(name)
		rig.Check(t, err)
		d.files[name], err = jsonschema.UnmarshalJSON(bytes.NewReader(data))
		rig.Check(t, err)
		rig.Check(t, d.compiler.AddResource(base+name, d.files[name]))
	}
	return d
}

// element is a value in a document, which is nil if there is none at that place.
type element struct {
	place string
	value any
}

var (
	escape   = strings.NewReplacer("~", "~0", "/", "~1")
	unescape = strings.NewReplacer("~1", "/", "~0", "~")
)

// at finds a place, written FILE or FILE#POINTER.
func (d *documents) at(place string) element {
	file, pointer, _ := strings.Cut(place, "#")
	n := element{file + "#", d.files[file]}
	for _, name := range strings.Split(pointer, "/")[1:] {
		n = n.get(unescape.Replace(name))
	}
	return n
}

func (n element) get(name string) element {
	child := element{place: n.place + "/" + escape.Replace(name)}
	switch v := n.value.(type) {
	case map[string]any:
		child.value = v[name]
	case []any:
		if i, err := strconv.Atoi(name); err == nil && i < len(v) {
			child.value = v[i]
		}
	}
	return child
}

func (n element) text() string { s, _ := n.value.(string); return s }

// names are those of an object's members, or the indexes of an array.
func (n element) names() (names []string) {
	list, _ := n.value.([]any)
	for i := range list {
		names = append(names, strconv.Itoa(i))
	}
	object, _ := n.value.(map[string]any)
	return append(names, slices.Sorted(maps.Keys(object))...)
}

func (n element) children() (children []element) {
	for _, name := range n.names() {
		children = append(children, n.get(name))
	}
	return children
}

func (n element) texts() (texts []string) {
	for _, child := range n.children() {
		texts = append(texts, child.text())
	}
	return texts
}

// follow returns what an element refers to, or else the element itself.
func (d *documents) follow(n element) element {
	ref := n.get("$ref").text()
	if ref == "" {
		return n
	} else if strings.HasPrefix(ref, "#") {
		file, _, _ := strings.Cut(n.place, "#")
		ref = file + ref
	}
	return d.at(ref)
}

// each visits every element of the documents.
func (d *documents) each(visit func(element)) {
	var walk func(element)
	walk = func(n element) {
		visit(n)
		for _, child := range n.children() {
			walk(child)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		if name != config {
			walk(d.at(name))
		}
	}
}

// eachProperty visits the schema of every field that the documents describe.
func (d *documents) eachProperty(visit func(element)) {
	d.each(func(n element) {
		if !strings.HasSuffix(n.place, "/if") {
			for _, property := range n.get("properties").children() {
				visit(property)
			}
		}
	})
}

func (d *documents) schema(n element) *jsonschema.Schema {
	d.Helper()
	file, pointer, _ := strings.Cut(n.place, "#")
	s, err := d.compiler.Compile(base + file + "#" + (&url.URL{Fragment: pointer}).EscapedFragment())
	rig.Check(d, err)
	return s
}

func placeOf(s *jsonschema.Schema) string {
	place, _ := url.PathUnescape(strings.TrimPrefix(s.Location, base))
	return place
}

func (d *documents) parse(what, data string) any {
	d.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(data))
	if err != nil {
		d.Fatalf("%s is not JSON (%v): %.300s", what, err, data)
	}
	return value
}

// hold fails unless a value fits a schema, which describes each of its fields.
func (d *documents) hold(what string, schema element, value any) {
	d.Helper()
	if faults := d.faults(schema, value); len(faults) > 0 {
		d.Errorf("%s: %s\n%.1000s", what, strings.Join(faults, "\n"), fmt.Sprint(value))
	}
}

func (d *documents) faults(schema element, value any) []string {
	s := d.schema(schema)
	if err := s.Validate(value); err != nil {
		return []string{err.Error()}
	}
	return d.undescribed("", []*jsonschema.Schema{s}, value)
}

// undescribed names the fields of a valid value that no schema lists. An object for
// which none lists any, such as a tool's arguments, may hold anything.
func (d *documents) undescribed(path string, schemas []*jsonschema.Schema, value any) (faults []string) {
	s := shapeOf(schemas, func(branch *jsonschema.Schema) bool { return branch.Validate(value) == nil })
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			faults = append(faults, d.undescribed(path+"[]", s.items, item)...)
		}
	case map[string]any:
		for name, member := range value {
			if len(s.fields) > 0 && !d.meet(s, name) {
				faults = append(faults, s.lacks(path+"."+name))
			}
			faults = append(faults, d.undescribed(path+"."+name, s.fields[name], member)...)
		}
	}
	slices.Sort(faults)
	return slices.Compact(faults)
}

// shape is what several schemas together say of one value's parts.
type shape struct {
	fields map[string][]*jsonschema.Schema
	items  []*jsonschema.Schema
	// owners are the places that list the fields.
	owners []string
}

// shapeOf follows references, and those branches that apply.
func shapeOf(schemas []*jsonschema.Schema, applies func(branch *jsonschema.Schema) bool) shape {
	all := shape{fields: map[string][]*jsonschema.Schema{}}
	for queue := slices.Clone(schemas); len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if s == nil || strings.HasPrefix(s.Location, base+config) {
			continue
		}
		for name, field := range s.Properties {
			all.fields[name] = append(all.fields[name], field)
		}
		if len(s.Properties) > 0 {
			all.owners = append(all.owners, placeOf(s))
		}
		all.items = append(all.items, s.Items2020)
		branches := slices.DeleteFunc(slices.Concat(s.OneOf, s.AnyOf), func(b *jsonschema.Schema) bool { return !applies(b) })
		queue = slices.Concat(queue, s.AllOf, branches, []*jsonschema.Schema{s.Ref})
	}
	return all
}

// meet reports whether a field is described, and notes that it is real.
func (d *documents) meet(s shape, name string) bool {
	for _, field := range s.fields[name] {
		d.met[placeOf(field)] = true
	}
	return len(s.fields[name]) > 0
}

func (s shape) lacks(path string) string {
	return fmt.Sprintf(`the field %s is not described: add it, with a description, to the "properties" of schemas/%s`, path, strings.Join(s.owners, " or "))
}
