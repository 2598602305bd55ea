package catalog

import (
	"maps"
	"slices"

	"github.com/draftgate/draftgate/domain/policy"
)

// hidden stands in for an endpoint, so that the policy stays a valid one.
var hidden = policy.Endpoint{URL: "https://hidden.invalid", Secret: policy.Secret{SecretEnv: "HIDDEN"}}

// WithoutEndpoints is one of the server's policies as a tenant may read it: with its
// rules, but with no address and no name of a secret.
func WithoutEndpoints(spec policy.Spec) policy.Spec {
	spec.Guardrails, spec.Tools = slices.Clone(spec.Guardrails), maps.Clone(spec.Tools)
	for i, g := range spec.Guardrails {
		if g.Type == policy.TypeExternal {
			spec.Guardrails[i].Endpoint = hidden
		}
	}
	for name, tool := range spec.Tools {
		if tool.Run == nil {
			continue
		}
		run := *tool.Run
		run.Endpoint = hidden
		for _, address := range []*string{&run.StatusURL, &run.CompensateURL} {
			if *address != "" {
				*address = hidden.URL
			}
		}
		tool.Run = &run
		spec.Tools[name] = tool
	}
	return spec
}
