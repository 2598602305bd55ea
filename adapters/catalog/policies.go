package catalog

import (
	"context"
	"slices"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/domain"
	rules "github.com/draftgate/draftgate/domain/catalog"
	"github.com/draftgate/draftgate/domain/policy"
)

// maxYAML bounds a saved policy, every version of which is kept.
const maxYAML = 1 << 20

// Policies lists those in force in a workspace.
func (c *Catalog) Policies(workspace string) (views []rules.PolicyView) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.set(workspace).All() {
		view, _ := c.summary(workspace, p)
		views = append(views, view)
	}
	return views
}

func (c *Catalog) summary(workspace string, p *policy.Policy) (_ rules.PolicyView, saves []rules.Version) {
	view := rules.PolicyView{Name: p.Name, Version: p.Version, Source: FromAPI, UpdatedAt: c.loadedAt}
	if c.cfg.Defines(p.Name) {
		view.Source = FromConfig
	} else if saved, ok := c.state.Policies[rules.Ref{Workspace: workspace, Name: p.Name}]; ok {
		view.UpdatedAt, saves = saved.Latest().At, saved.Versions
	}
	return view, saves
}

// Policy returns one policy with its text and its saves.
func (c *Catalog) Policy(workspace, name string) (rules.PolicyView, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.policy(workspace, name)
}

func (c *Catalog) policy(workspace, name string) (rules.PolicyView, error) {
	p, err := c.In(workspace, name)
	if err != nil {
		return rules.PolicyView{}, domain.Errorf(domain.CodeNotFound, "%v", err)
	}
	view, saves := c.summary(workspace, p)
	view.Versions = append([]rules.Version{}, saves...)
	slices.Reverse(view.Versions)
	if len(saves) > 0 {
		view.YAML = &view.Versions[0].YAML
		return view, nil
	}
	spec := p.Spec
	if workspace != domain.DefaultWorkspace {
		spec = rules.WithoutEndpoints(spec)
	}
	text, err := config.PolicyYAML(spec)
	view.YAML = &text
	return view, err
}

// SavePolicy puts a new version in force in the author's workspace. base, unless
// empty, must be the version that is in force. A mistake in the text is a
// *config.Error.
func (c *Catalog) SavePolicy(ctx context.Context, by Author, name, yaml, base string) (rules.PolicyView, error) {
	if err := domain.CheckID("a policy's name", name); err != nil {
		return rules.PolicyView{}, err
	}
	if len(yaml) > maxYAML {
		return rules.PolicyView{}, domain.Errorf(domain.CodeLimit, "a saved policy may have at most %d bytes", maxYAML)
	}
	p, err := config.ParsePolicy(name, []byte(yaml))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cfg.Defines(name) {
		err = domain.Errorf(domain.CodeConflict, "the policy %s comes from the configuration; change it there, or save this under another name", name)
	}
	if err != nil {
		return rules.PolicyView{}, err
	}
	change := rules.Change{Kind: rules.PolicySaved, Of: rules.Ref{Workspace: by.Workspace, Name: name}, Version: p.Version, YAML: yaml, Spec: p.Spec}
	err = c.write(ctx, change, by, func() error {
		if now, err := c.In(by.Workspace, name); base != "" && (err != nil || now.Version != base) {
			return domain.Errorf(domain.CodeConflict, "the policy %s is no longer at version %.64q; load it again", name, base)
		}
		// Only now that the author may know which secrets the server has.
		return c.cfg.Provides(name, []byte(yaml))
	})
	if err != nil {
		return rules.PolicyView{}, err
	}
	return c.policy(by.Workspace, name)
}
