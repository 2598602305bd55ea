package config

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"

	"github.com/draftgate/draftgate/domain/policy"
)

// Defines reports whether the file has a policy of this name. The built-in default
// is not the file's.
func (c Config) Defines(name string) bool {
	_, err := c.Policies.Get(name)
	return err == nil && (name != policy.Default || c.ownDefault)
}

// Provides checks that the secrets and upstreams are there which a policy, as
// ParsePolicy takes it, needs in order to call out.
func (c Config) Provides(name string, data []byte) error {
	var spec policy.Spec
	doc, err := read(name, data, &spec)
	if err != nil {
		return err
	}
	c.Missing = nil
	c.checkCalls(doc, spec)
	return cmp.Or(c.Missing...)
}

// PolicyYAML writes a policy so that ParsePolicy reads the same one again.
func PolicyYAML(spec policy.Spec) (string, error) {
	data, err := json.Marshal(spec, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil || string(data) == "{}" {
		return "", err
	}
	// The library rounds long numbers and leaves some text unquoted. JSON is YAML too.
	text, err := yaml.JSONToYAML(data)
	if err != nil || versionOf(text) != versionOf(data) {
		return string(data) + "\n", nil
	}
	return string(text), nil
}

func versionOf(text []byte) string {
	p, err := ParsePolicy(policy.Default, text)
	if err != nil {
		return ""
	}
	return p.Version
}
