package manual

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestLinksResolve(t *testing.T) {
	pages := everyPage(t)
	for _, p := range pages {
		for _, link := range p.links {
			if err := p.resolve(link, pages); err != nil {
				t.Errorf("%s: %s: %v", p.name, link, err)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	pages := everyPage(t)
	for name := range pages {
		if path.Dir(name) == "docs" && !slices.Contains(pages["README.md"].links, name) {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}

// resolve follows a link within the project.
func (p *page) resolve(link string, pages map[string]*page) error {
	u, err := url.Parse(link)
	if err != nil || u.IsAbs() {
		return err
	}
	name := p.name
	if u.Path != "" {
		name = path.Join(path.Dir(p.name), u.Path)
	}
	if to := pages[name]; to != nil && u.Fragment != "" && !slices.Contains(to.anchors(), u.Fragment) {
		return fmt.Errorf("%s has no such heading", name)
	}
	_, err = os.Stat(filepath.Join(root, name))
	return err
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors names the headings as GitHub does.
func (p *page) anchors() (all []string) {
	seen := map[string]int{}
	for _, heading := range p.headings {
		anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
		}
		all = append(all, anchor)
	}
	return all
}
