package httpapi

import (
	"cmp"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/domain/trial"
)

// candidate names a saved policy, or holds an unsaved one.
type candidate struct {
	// Policy is a name or an object.
	Policy jsontext.Value `json:"policy"`
	// Source is YAML.
	Source *string `json:"policy_source"`
}

// unsaved is the name of a policy that comes with its request.
const unsaved = "unsaved"

func (w candidate) hasPolicy() bool { return len(w.Policy) > 0 && w.Policy.Kind() != 'n' }

func (a *API) policyOf(c *call, w candidate) (*policy.Policy, error) {
	var name string
	switch {
	case w.Source != nil && w.hasPolicy():
		return nil, domain.Errorf(domain.CodeInvalid, `give "policy" or "policy_source", not both`)
	case w.Source != nil:
		return parseUnsaved([]byte(*w.Source))
	case w.Policy.Kind() == '{':
		return parseUnsaved(w.Policy)
	case w.hasPolicy() && json.Unmarshal(w.Policy, &name) != nil:
		return nil, domain.Errorf(domain.CodeInvalid, `"policy" must be a policy's name, or a policy as an object`)
	}
	name, err := c.caller.PolicyFor(name)
	if err != nil {
		return nil, err
	}
	return a.Policies.In(c.caller.Workspace, name)
}

// maxUnsaved bounds a policy that is compiled for one request.
const maxUnsaved = 1 << 20

func parseUnsaved(source []byte) (*policy.Policy, error) {
	if len(source) > maxUnsaved {
		return nil, domain.Errorf(domain.CodeLimit, "an unsaved policy may have at most %d bytes", maxUnsaved)
	}
	p, err := config.ParsePolicy(unsaved, source)
	if err != nil {
		return nil, domain.Errorf(domain.CodeInvalid, "%v", err)
	}
	return p, nil
}

func (a *API) testPolicy(c *call) error {
	var body struct {
		candidate
		trial.Sample
		// Text shadows the sample's, so that a missing one shows.
		Text *string `json:"text"`
	}
	if err := c.decode(&body, a.Limits.Event); err != nil {
		return err
	}
	if body.Text == nil {
		return domain.Errorf(domain.CodeInvalid, `the body needs a "text" to test`)
	}
	p, err := a.policyOf(c, body.candidate)
	if err != nil {
		return err
	}
	body.Sample.Text = *body.Text
	result, err := trial.Test(p, body.Sample, a.Limits)
	return c.respondWith(http.StatusOK, result, err)
}

func (a *API) evaluatePolicy(c *call) error {
	var body struct {
		candidate
		Stage guard.Stage `json:"stage"`
		// Corpus is JSONL, in place of the bundled corpus.
		Corpus *string `json:"corpus"`
	}
	if err := c.decode(&body, a.Limits.Event); err != nil {
		return err
	}
	p, policyErr := trial.AllEntities()
	if body.hasPolicy() || body.Source != nil {
		p, policyErr = a.policyOf(c, body.candidate)
	}
	rows, corpusErr := trial.Bundled(), error(nil)
	if body.Corpus != nil {
		rows, corpusErr = trial.ParseCorpus([]byte(*body.Corpus))
	}
	if err := cmp.Or(policyErr, corpusErr); err != nil {
		return err
	}
	report, err := trial.Evaluate(p, body.Stage, rows, c.r.Context().Err)
	return c.respondWith(http.StatusOK, report, err)
}
