package contract

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/scenarios/rig"
	"github.com/draftgate/draftgate/schemas"
)

func TestTheDocumentsAreWellFormed(t *testing.T) {
	d := load(t)
	for name := range d.files {
		if data, _ := schemas.Files.ReadFile(name); !jsontext.Value(data).IsValid() {
			t.Errorf("schemas/%s repeats a name in an object", name)
		}
	}
	d.each(func(n element) {
		if ref := n.get("$ref").text(); strings.Contains(ref, "//") || strings.HasPrefix(ref, "/") {
			t.Errorf("%s: make the reference %s relative", n.place, ref)
		} else if ref != "" && d.follow(n).value == nil {
			t.Errorf("%s refers to %s, which is not there", n.place, ref)
		}
		for _, example := range n.get("examples").children() {
			d.hold(example.place, n, example.value)
		}
	})
	d.eachProperty(func(n element) {
		d.schema(n)
		if n.get("description").text()+d.follow(n).get("description").text() == "" {
			t.Errorf(`%s needs a "description"`, n.place)
		}
	})
}

func TestAnOpenAPILibraryAcceptsTheDocument(t *testing.T) {
	loader := openapi3.NewLoader()
	loader.IsExternalRefsAllowed = true
	loader.ReadFromURIFunc = func(_ *openapi3.Loader, u *url.URL) ([]byte, error) {
		return schemas.Files.ReadFile(path.Clean(u.Path))
	}
	doc, err := loader.LoadFromFile("openapi.json")
	rig.Check(t, err)
	rig.Check(t, doc.Validate(t.Context()))
}

// The other tests are worth something only if this one passes.
func TestWhatIsNotDescribedIsNoticed(t *testing.T) {
	d := load(t)
	for _, c := range []struct{ frame, want string }{
		{`{"type":"state","state":"failed","cursor":0}`, ""},
		{`{"type":"state","state":"failed","cursor":0,"mood":1}`, "field .mood is not described"},
		{`{"type":"state","state":"failed","cursor":0,"to":1}`, "field .to is not described"},
		{`{"type":"delta","from":0,"to":1,"parts":[{"item":"0","kind":"text","mood":1}]}`, "schemas/frame.schema.json#/$defs/part"},
		{`{"type":"state","state":"paused","cursor":0}`, "must be one of"},
		{`{"type":"state","state":"failed"}`, "missing property 'cursor'"},
	} {
		got := strings.Join(d.faults(d.at("frame.schema.json"), d.parse("the frame", c.frame)), "\n")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", c.frame, got, c.want)
		}
	}
}
