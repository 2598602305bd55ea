package manual

import (
	"strings"
	"testing"
)

// The other tests are worth only as much as the mistakes that they notice.
func TestMistakesAreNoticed(t *testing.T) {
	t.Parallel()
	load := func(_ *testing.T, p *page) error { return p.load(p.yaml[0]) }
	run := func(t *testing.T, p *page) error { return p.run(t) }
	span := func(t *testing.T, p *page) error { return parses(binary(t), p.spans[0]) }
	link := func(_ *testing.T, p *page) error { return p.resolve(p.links[0], map[string]*page{p.name: p}) }
	for want, c := range map[string]struct {
		source string
		check  func(*testing.T, *page) error
	}{
		"line 4: limit: unknown":   {"# A\n\n~~~yaml\nlimit: {}\n~~~\n", load},
		"README.md:6: this failed": {"<!-- not run: only the next -->\n~~~sh\nexit\n~~~\n~~~sh\nfalse | cat\ntrue\n~~~\n", run},
		"README.md:2: this failed": {"~~~sh\ncurl http://127.0.0.1:8750/schemas/none\n~~~\n", run},
		"does not print b":         {"~~~sh\necho a # → b\n~~~\n", run},
		"must be marked":           {"~~~sh\necho https://example.org\n~~~\n", run},
		"unknown flag --stat":      {"`A=b draftgate list --stat open | cat`", span},
		"no such heading":          {"# A b\n[a](#ab)", link},
		"none.md":                  {"[a](docs/none.md)", link},
	} {
		t.Run(want, func(t *testing.T) {
			if err := c.check(t, parse("README.md", []byte(c.source))); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
