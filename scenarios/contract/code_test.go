package contract

import (
	"encoding"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/draftgate/draftgate/adapters/gateway"
	"github.com/draftgate/draftgate/adapters/httpapi"
	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/catalog"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/trial"
	"github.com/draftgate/draftgate/projections/results"
	"github.com/draftgate/draftgate/scenarios/rig"
)

const component = "openapi.json#/components/schemas/"

// operations has those of openapi.json, by their patterns as http.ServeMux writes them.
func (d *documents) operations() map[string]element {
	all, paths := map[string]element{}, d.at("openapi.json#/paths")
	for _, path := range paths.names() {
		for _, method := range paths.get(path).names() {
			all[strings.ToUpper(method)+" "+path] = paths.get(path).get(method)
		}
	}
	return all
}

func TestTheRoutesAreTheServers(t *testing.T) {
	operations := load(t).operations()
	for _, row := range httpapi.Access() {
		op := operations[row.What]
		security := op.get("security")
		anyone := security.value != nil && len(security.names()) == 0
		viewToken := slices.ContainsFunc(security.children(), func(n element) bool { return n.get("viewToken").value != nil })
		if op.value != nil && (anyone != row.Anyone || viewToken != row.ViewToken) {
			t.Errorf("schemas/%s must be [] for a route that needs no key (here: %t), and list viewToken for one that takes it (here: %t)", security.place, row.Anyone, row.ViewToken)
		}
	}
	for _, route := range slices.Concat(httpapi.Routes(), gateway.Routes()) {
		route = strings.ReplaceAll(route, "...}", "}")
		if method, path, _ := strings.Cut(route, " "); operations[route].value == nil {
			t.Errorf(`%s is not described: in schemas/openapi.json add %q: {%q: {…}} to "paths", with an operationId, its parameters and its responses (getLedger is a small model); then call it in a step of TestTraffic, once for each status`,
				route, path, strings.ToLower(method))
		}
		delete(operations, route)
	}
	for route := range operations {
		t.Errorf("the server has no route %s: take it out of schemas/openapi.json", route)
	}
}

// constants reads from a package's source the strings that are declared together
// with one of the type or name given. No list in the code can be forgotten that way.
func constants(t *testing.T, dir, name string) (values []string) {
	files, err := filepath.Glob(filepath.Join("..", "..", dir, "*.go"))
	rig.Check(t, err)
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		rig.Check(t, err)
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok != token.CONST || strings.HasSuffix(path, "_test.go") {
				continue
			}
			var texts []string
			wanted := false
			ast.Inspect(group, func(n ast.Node) bool {
				if id, ok := n.(*ast.Ident); ok && id.Name == name {
					wanted = true
				} else if literal, ok := n.(*ast.BasicLit); ok && literal.Kind == token.STRING {
					text, _ := strconv.Unquote(literal.Value)
					texts = append(texts, text)
				}
				return true
			})
			if wanted {
				values = append(values, texts...)
			}
		}
	}
	return values
}

func TestTheEnumsAreTheCodes(t *testing.T) {
	d := load(t)
	const record, codes = "record.schema.json#/$defs/", component + "Error/properties/error/properties/code"
	for _, c := range []struct{ place, dir, name string }{
		{codes, "domain", "Code"},
		{"event.schema.json#/$defs/kind", "domain/event", "Kind"},
		{"event.schema.json#/$defs/source", "domain/event", "SourceModel"},
		{"event.schema.json#/$defs/end/properties/status", "domain/event", "Status"},
		{"frame.schema.json#/$defs/generationState", "domain/generation", "Phase"},
		{"frame.schema.json#/$defs/actionState", "domain/action", "State"},
		{"frame.schema.json#/$defs/reason", "domain", "Reason"},
		{record + "header/properties/type", "domain/ledger", "Type"},
		{record + "catalog/properties/change", "domain/catalog", "Kind"},
		{record + "roles/items", "domain/catalog", "Role"},
		{record + "approvalReason", "domain/action", "ByPolicy"},
		{record + "checks/items/properties/outcome", "domain/generation", "FailedOpen"},
		{"openapi.json#/paths/~1v1~1generations~1{id}~1stream/post/parameters/1/schema", "adapters/dialect", "Name"},
	} {
		d.wantEnum(c.place, constants(t, c.dir, c.name))
	}
	d.wantEnum("openapi.json#/paths/~1schemas~1{name}/get/parameters/0/schema", slices.Collect(maps.Keys(d.files)))

	for _, kind := range constants(t, "domain/ledger", "Type") {
		if d.at(record+kind+"/properties/type/const").text() != kind {
			t.Errorf(`the record type %[1]q is not described: in schemas/record.schema.json add "$defs"/%[1]q (swept is a small model), refer to it in the top "oneOf", and have a step of TestTraffic write one`, kind)
		}
	}
	for _, code := range d.at(codes + "/enum").texts() {
		status := strconv.Itoa(httpio.Status(domain.Code(code)))
		response := d.response(d.at("openapi.json#/components"), status)
		if !slices.Contains(response.get("x-codes").texts(), code) {
			t.Errorf(`the code %s comes with %s: add it to the "x-codes" of that status in schemas/openapi.json#/components/responses`, code, status)
		}
	}
}

func (d *documents) wantEnum(place string, want []string) {
	d.Helper()
	got := d.at(place + "/enum").texts()
	slices.Sort(got)
	if slices.Sort(want); len(want) == 0 || !slices.Equal(got, want) {
		d.Errorf("schemas/%s/enum has %q; the code has %q", place, got, want)
	}
}

// holdTypes finds the fields that are too rare to be in the traffic.
func (d *documents) holdTypes() {
	const answer = "/responses/200/content/application~1json/schema"
	for _, c := range []struct {
		value any
		place string
	}{
		{event.Open{}, "event.schema.json#/$defs/openFields"},
		{draft.Frame{}, "frame.schema.json"},
		{generation.Record{}, "record.schema.json"},
		{action.Record{}, "record.schema.json"},
		{catalog.Record{}, "record.schema.json"},
		{generation.View{}, component + "Generation"},
		{action.Action{}, component + "Action"},
		{generation.FeedMatch{}, component + "Match"},
		{catalog.KeyView{}, component + "Key"},
		{catalog.PolicyView{}, component + "Policy"},
		{results.Overview{}, "openapi.json#/paths/~1v1~1overview/get" + answer},
		{trial.Result{}, "openapi.json#/paths/~1v1~1guardrails~1test/post" + answer},
		{trial.Report{}, "openapi.json#/paths/~1v1~1guardrails~1eval/post" + answer},
	} {
		t := reflect.TypeOf(c.value)
		d.holdType(t.String(), t, anyOf(d.schema(d.at(c.place))))
	}
}

// private fields are cleared before an answer is sent, as the traffic shows.
var private = []string{"action.Action.notified", "action.Action.attempt.token"}

func anyOf(s *jsonschema.Schema) []*jsonschema.Schema { return []*jsonschema.Schema{s} }

func everyBranch(*jsonschema.Schema) bool { return true }

func (d *documents) holdType(path string, t reflect.Type, schemas []*jsonschema.Schema) {
	s := shapeOf(schemas, everyBranch)
	switch {
	case t.Implements(reflect.TypeFor[json.Marshaler]()), t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
	case t.Kind() == reflect.Pointer:
		d.holdType(path, t.Elem(), schemas)
	case t.Kind() == reflect.Slice:
		d.holdType(path+"[]", t.Elem(), s.items)
	case t.Kind() == reflect.Struct && len(s.fields) > 0:
		for field := range t.Fields() {
			switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case field.Anonymous && name == "":
				d.holdType(path, field.Type, schemas)
			case !field.IsExported(), name == "-", slices.Contains(private, path+"."+name):
			case d.meet(s, name):
				d.holdType(path+"."+name, field.Type, s.fields[name])
			default:
				d.Error(s.lacks(path + "." + name))
			}
		}
	}
}
