package manual

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/draftgate/draftgate/scenarios/rig"
)

const root = "../.."

func TestMain(m *testing.M) { rig.Main(m) }

// page is what the tests need of a Markdown file.
type page struct {
	// name is its path from the root, with slashes.
	name                   string
	yaml, shell            []block
	spans, links, headings []string
}

type block struct {
	// line is that of the opening fence.
	line   int
	text   string
	notRun bool
}

var notRun = regexp.MustCompile(`(?m)^ *<!-- not run: \S.* -->\s+.*\z`)

func parse(name string, source []byte) *page {
	p := &page{name: name}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // which returns no error
		if entering {
			p.add(node, source)
		}
		return ast.WalkContinue, nil
	})
	return p
}

func (p *page) add(node ast.Node, source []byte) {
	switch n := node.(type) {
	case *ast.Heading:
		p.headings = append(p.headings, plain(n, source))
	case *ast.CodeSpan:
		p.spans = append(p.spans, plain(n, source))
	case *ast.Link:
		p.links = append(p.links, string(n.Destination))
	case *ast.Image:
		p.links = append(p.links, string(n.Destination))
	case *ast.FencedCodeBlock:
		if n.Info == nil {
			return
		}
		before := source[:n.Info.Segment.Start]
		b := block{bytes.Count(before, []byte("\n")) + 1, string(n.Lines().Value(source)), notRun.Match(before)}
		switch string(n.Language(source)) {
		case "yaml", "yml":
			p.yaml = append(p.yaml, b)
		case "sh", "bash", "shell", "console":
			p.shell = append(p.shell, b)
		}
	}
}

func plain(node ast.Node, source []byte) string {
	if t, ok := node.(*ast.Text); ok {
		return string(t.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(plain(child, source))
	}
	return all.String()
}

// everyPage reads the project's Markdown files.
func everyPage(t *testing.T) map[string]*page {
	pages := map[string]*page{}
	rig.Check(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || name == "dist" || name == ".git" && entry.IsDir():
			return fs.SkipDir
		case strings.HasSuffix(name, ".md"):
			pages[name] = parse(name, read(t, name))
		}
		return nil
	}))
	return pages
}

// eachOfTheManual runs a test for the README, and for each page in docs.
func eachOfTheManual(t *testing.T, test func(*testing.T, *page)) {
	for name, p := range everyPage(t) {
		if name == "README.md" || strings.HasPrefix(name, "docs/") {
			t.Run(filepath.Base(name), func(t *testing.T) { test(t, p) })
		}
	}
}

func read(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join(root, name))
	rig.Check(t, err)
	return data
}
