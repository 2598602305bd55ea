// Package config reads draftgate's configuration from YAML or JSON.
//
// A file becomes a tree of values that know their lines, the tree is decoded
// into plain structs, and each section is then checked and compiled. A mistake
// at any step is an [*Error] that names the file, the line and the field.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/policy"
)

// Config is a checked configuration, with defaults for what the file left out.
type Config struct {
	// File is the path that Load read, if any.
	File      string
	Limits    domain.Limits
	Retention Retention
	Policies  policy.Set
	Keys      []access.Grant
	Upstreams []upstream.Upstream
	// Notify is told when an action waits for approval or turns unknown.
	Notify []policy.Endpoint
	// CORSOrigins are the web origins that may call the server, or "*" for all.
	CORSOrigins []string
	// Missing has what the file needs of its surroundings and does not find, such as
	// a secret. The file can be checked without them, but not served.
	Missing []error

	ownDefault bool
	// blank is set if the file has nothing but comments and white space.
	blank bool
}

// Retention says how long data is kept. Zero keeps it.
type Retention struct {
	Drafts  time.Duration
	Results time.Duration
}

// file is the configuration as written. Each section has a field here, a step
// in resolve, and an entry in schemas/config.schema.json.
type file struct {
	// Schema points an editor at the JSON Schema, and has no other effect.
	Schema      string                 `json:"$schema"`
	Limits      limits                 `json:"limits"`
	Retention   retention              `json:"retention"`
	Policies    map[string]policy.Spec `json:"policies"`
	Keys        []key                  `json:"keys"`
	Upstreams   []provider             `json:"upstreams"`
	Notify      []policy.Endpoint      `json:"notify"`
	CORSOrigins []string               `json:"cors_origins"`
}

// Load reads the file at path. With no path it returns the defaults.
func Load(path string) (Config, error) {
	if path == "" {
		return Parse("", nil)
	}
	data, err := readFile(path)
	if err != nil {
		return Config{}, err
	}
	c, err := Parse(path, data)
	c.File = path
	return c, err
}

func readFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	return data, nil
}

// Parse reads a configuration. Errors call its file name.
func Parse(name string, data []byte) (Config, error) {
	var f file
	doc, err := read(name, data, &f)
	if err != nil {
		return Config{}, err
	}
	return f.resolve(doc)
}

func (f file) resolve(doc document) (c Config, err error) {
	c.blank = doc.node == nil || doc.node.kind == kindNull
	if c.Limits, err = f.Limits.resolve(doc.at("limits")); err != nil {
		return Config{}, err
	}
	if c.Retention, err = f.Retention.resolve(doc.at("retention")); err != nil {
		return Config{}, err
	}
	if err = c.resolveUpstreams(doc.at("upstreams"), f.Upstreams); err != nil {
		return Config{}, err
	}
	var policies []*policy.Policy
	for _, name := range slices.Sorted(maps.Keys(f.Policies)) {
		p, err := compile(doc.at("policies", name), name, f.Policies[name])
		if err != nil {
			return Config{}, err
		}
		policies = append(policies, p)
		c.checkCalls(doc.at("policies", name), p.Spec)
	}
	c.Policies = policy.NewSet(policies...)
	_, c.ownDefault = f.Policies[policy.Default]
	if err = cmp.Or(
		c.resolveKeys(doc.at("keys"), f.Keys), c.resolveNotify(doc.at("notify"), f.Notify),
		c.resolveOrigins(doc.at("cors_origins"), f.CORSOrigins),
	); err != nil {
		return Config{}, err
	}
	return c, nil
}

// ParsePolicy reads one policy on its own: what would stand under its name in a
// configuration. The name is the policy's, and errors give it as the file's.
func ParsePolicy(name string, data []byte) (*policy.Policy, error) {
	var spec policy.Spec
	doc, err := read(name, data, &spec)
	if err != nil {
		return nil, err
	}
	return compile(doc, name, spec)
}

func compile(doc document, name string, spec policy.Spec) (*policy.Policy, error) {
	if err := checkKeywords(doc.at("schema")); err != nil {
		return nil, err
	}
	for _, tool := range slices.Sorted(maps.Keys(spec.Tools)) {
		if err := checkKeywords(doc.at("tools", tool, "schema")); err != nil {
			return nil, err
		}
	}
	p, err := policy.Compile(name, spec)
	if field, ok := errors.AsType[*policy.FieldError](err); ok {
		return nil, doc.at(field.Path...).errorf("%w", field.Err)
	}
	return p, err
}
