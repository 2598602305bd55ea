package config

import (
	"maps"
	"slices"
	"strconv"

	"github.com/draftgate/draftgate/adapters/secret"
	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/adapters/webhook"
	"github.com/draftgate/draftgate/domain/policy"
)

// secret reads a secret. One that is missing is no fault of the file.
func (c *Config) secret(doc document, env, file string) string {
	value, err := secret.Read(env, file)
	if err != nil {
		c.Missing = append(c.Missing, doc.errorf("%w", err))
	}
	return value
}

func (c *Config) signingSecret(doc document, s policy.Secret) {
	if _, err := webhook.Signer(s); err != nil {
		c.Missing = append(c.Missing, doc.errorf("%w", err))
	}
}

// checkCalls looks for what a policy needs in order to call out.
func (c *Config) checkCalls(doc document, spec policy.Spec) {
	for i, g := range spec.Guardrails {
		at := doc.at("guardrails", strconv.Itoa(i))
		if g.Type == policy.TypeExternal {
			c.signingSecret(at, g.Secret)
		} else if _, ok := upstream.Pick(c.Upstreams, g.Upstream, g.Model); g.CallsOut() && !ok {
			c.Missing = append(c.Missing, at.errorf("no upstream fits this rule's upstream and model"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Tools)) {
		if run := spec.Tools[name].Run; run != nil {
			c.signingSecret(doc.at("tools", name, "run"), run.Secret)
		}
	}
}

func (c *Config) resolveNotify(doc document, hooks []policy.Endpoint) error {
	for i, hook := range hooks {
		if err := hook.Check(); err != nil {
			return doc.at(strconv.Itoa(i)).errorf("%w", err)
		}
		c.signingSecret(doc.at(strconv.Itoa(i)), hook.Secret)
	}
	c.Notify = hooks
	return nil
}
