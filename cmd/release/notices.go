package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var legalFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-_][\w-]+)?(\.(txt|md))?$`)

// notices gathers the licences of all that is linked into a program.
func (t target) notices(program string) ([]byte, error) {
	const format = "{{if and .Module (not .Module.Main)}}{{.Module.Path}}@{{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	list, err := t.goTool("list", "-deps", "-f", format, program)
	if err != nil {
		return nil, err
	}
	goroot, err := t.goTool("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	texts := map[string][]byte{}
	for line := range strings.Lines("go\t" + goroot + "\t" + goroot + "\n" + list) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		module, root := fields[0], fields[1]
		folder, err := filepath.Rel(root, fields[2])
		if err != nil {
			return nil, err
		}
		found, err := licences(os.DirFS(root), filepath.ToSlash(folder))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", module, err)
		}
		for name, text := range found {
			texts[module+"/"+name] = text
		}
	}
	// The Mozilla Public License asks that a binary say where the source is.
	out := bytes.NewBufferString("draftgate contains the following software, unchanged.\n`go mod download MODULE@VERSION` fetches the source of each module.\n")
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		fmt.Fprintf(out, "\n======== %s\n\n%s\n", name, bytes.TrimRight(texts[name], "\r\n"))
	}
	return out.Bytes(), nil
}

// licences reads the legal files of a package's folder and of those above it, since a
// module may carry another's code under its own terms.
func licences(module fs.FS, folder string) (map[string][]byte, error) {
	found := map[string][]byte{}
	for at, more := folder, true; more; at, more = path.Dir(at), at != "." {
		entries, err := fs.ReadDir(module, at)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name := path.Join(at, entry.Name()); !entry.IsDir() && legalFile.MatchString(entry.Name()) {
				if found[name], err = fs.ReadFile(module, name); err != nil {
					return nil, err
				}
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no licence covers the folder %s", folder)
	}
	return found, nil
}
