package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/domain/policy"
)

type provider struct {
	Name    string       `json:"name"`
	API     upstream.API `json:"api"`
	URL     string       `json:"url"`
	KeyEnv  string       `json:"key_env"`
	KeyFile string       `json:"key_file"`
	Models  []string     `json:"models"`
}

func (c *Config) resolveUpstreams(doc document, providers []provider) error {
	if len(providers) == 0 {
		c.Upstreams = upstream.FromEnvironment()
	}
	for i, w := range providers {
		at := doc.at(strconv.Itoa(i))
		u := upstream.Upstream{
			Name: cmp.Or(w.Name, string(w.API)), API: w.API, Models: w.Models,
			URL: strings.TrimRight(cmp.Or(w.URL, w.API.Official()), "/"),
		}
		switch err := policy.CheckURL(u.URL); {
		case w.API.Official() == "":
			return at.at("api").errorf("must be openai, anthropic or gemini")
		case err != nil:
			return at.at("url").errorf("%w", err)
		case w.KeyEnv != "" && w.KeyFile != "":
			return at.errorf("has both key_env and key_file")
		case slices.ContainsFunc(c.Upstreams, func(other upstream.Upstream) bool { return other.Name == u.Name }):
			return at.errorf("another upstream has the name %s", u.Name)
		case w.KeyEnv != "" || w.KeyFile != "":
			u.Key = c.secret(at, w.KeyEnv, w.KeyFile)
		}
		c.Upstreams = append(c.Upstreams, u)
	}
	return nil
}
