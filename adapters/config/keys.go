package config

import (
	"cmp"
	"strconv"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain"
)

type key struct {
	Name      string        `json:"name"`
	TokenEnv  string        `json:"token_env"`
	TokenFile string        `json:"token_file"`
	Roles     []access.Role `json:"roles"`
	Policy    string        `json:"policy"`
	Workspace string        `json:"workspace"`
	Quota     *quota        `json:"quota"`
}

type quota struct {
	Tokens int64           `json:"tokens"`
	Per    domain.Duration `json:"per"`
}

func (c *Config) resolveKeys(doc document, keys []key) error {
	for i, w := range keys {
		at := doc.at(strconv.Itoa(i))
		k, err := w.resolve(at, c)
		if err != nil {
			return err
		}
		if (w.TokenEnv == "") == (w.TokenFile == "") {
			return at.errorf("needs one of token_env and token_file")
		}
		token := c.secret(at, w.TokenEnv, w.TokenFile)
		for _, other := range c.Keys {
			if other.Name == k.Name || token != "" && other.Token == token {
				return at.errorf("has the same name or token as the key %s", other.Name)
			}
		}
		c.Keys = append(c.Keys, access.Grant{Key: k, Token: token})
	}
	return nil
}

func (w key) resolve(doc document, c *Config) (access.Key, error) {
	k := access.Key{Name: w.Name, Workspace: cmp.Or(w.Workspace, domain.DefaultWorkspace), Roles: w.Roles, Policy: w.Policy}
	if field, err := k.Check(); err != nil {
		return k, doc.at(field).errorf("%w", err)
	}
	if _, err := c.Policies.Get(k.Policy); err != nil {
		return k, doc.at("policy").errorf("%w", err)
	}
	if q := w.Quota; q != nil {
		k.Quota = access.Quota{Tokens: q.Tokens, Per: time.Duration(q.Per)}
		if err := k.Quota.Check(); err != nil {
			return k, doc.at("quota").errorf("%w", err)
		}
	}
	return k, nil
}
