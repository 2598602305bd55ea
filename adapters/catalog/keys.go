package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/secret"
	"github.com/draftgate/draftgate/domain"
	rules "github.com/draftgate/draftgate/domain/catalog"
)

// Keys lists the keys that by manages, revoked ones too.
func (c *Catalog) Keys(by access.Key) []rules.KeyView {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.listKeys(by)
}

func (c *Catalog) listKeys(by access.Key) []rules.KeyView {
	all := []rules.KeyView{{Key: access.Own, Source: FromConfig}}
	for _, g := range c.cfg.Keys {
		all = append(all, rules.KeyView{Key: g.Key, Source: FromConfig})
	}
	for _, k := range c.state.Keys {
		all = append(all, viewOf(k))
	}
	all = slices.DeleteFunc(all, func(k rules.KeyView) bool { return !by.Manages(k.Workspace) })
	slices.SortStableFunc(all, func(a, b rules.KeyView) int {
		return cmp.Or(cmp.Compare(a.Workspace, b.Workspace), cmp.Compare(a.Name, b.Name))
	})
	return all
}

func viewOf(k rules.StoredKey) rules.KeyView {
	return rules.KeyView{Key: k.Key, Source: FromAPI, CreatedAt: orNil(k.CreatedAt), RevokedAt: orNil(k.RevokedAt)}
}

func orNil(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

// CreateKey returns the new key with its token, of which only a hash is kept.
func (c *Catalog) CreateKey(ctx context.Context, by Author, key access.Key) (rules.KeyView, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key.Workspace = cmp.Or(key.Workspace, by.Workspace)
	token := secret.New()
	change := rules.Change{Kind: rules.KeyCreated, Of: key.Ref(), Key: key, TokenHash: access.Hash(token)}
	err := c.write(ctx, change, by, func() error {
		if slices.ContainsFunc(c.cfg.Keys, func(g access.Grant) bool { return g.Ref() == key.Ref() }) {
			return domain.Errorf(domain.CodeConflict, "the name %s is taken by a key in the configuration", key.Name)
		}
		_, err := c.In(key.Workspace, key.Policy)
		return err
	})
	if err != nil {
		return rules.KeyView{}, err
	}
	view := viewOf(c.state.Keys[key.Ref()])
	view.Token, view.Inbox = token, access.Caller{Key: key}.Inbox()
	return view, nil
}

// PinKey pins a key to a policy, or with "" frees it.
func (c *Catalog) PinKey(ctx context.Context, by Author, ref rules.Ref, policy string) (rules.KeyView, error) {
	return c.changeKey(ctx, by, rules.Change{Kind: rules.KeyPinned, Of: ref, Pin: policy})
}

// RevokeKey ends a key, its view tokens and their connections.
func (c *Catalog) RevokeKey(ctx context.Context, by Author, ref rules.Ref) (rules.KeyView, error) {
	return c.changeKey(ctx, by, rules.Change{Kind: rules.KeyRevoked, Of: ref})
}

func (c *Catalog) changeKey(ctx context.Context, by Author, change rules.Change) (_ rules.KeyView, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(ctx); err != nil {
		return rules.KeyView{}, err
	}
	if change.Of, err = c.find(by.Key, change.Of); err != nil {
		return rules.KeyView{}, err
	}
	err = c.write(ctx, change, by, func() error {
		_, err := c.In(change.Of.Workspace, change.Pin)
		return err
	})
	return viewOf(c.state.Keys[change.Of]), err
}

// find completes a reference to a key that may be changed. It needs no workspace
// if only one that by manages has a key of that name.
func (c *Catalog) find(by access.Key, ref rules.Ref) (rules.Ref, error) {
	found := slices.DeleteFunc(c.listKeys(by), func(k rules.KeyView) bool {
		return k.Name != ref.Name || ref.Workspace != "" && k.Workspace != ref.Workspace
	})
	switch {
	case len(found) == 0:
		return ref, domain.Errorf(domain.CodeNotFound, "there is no key %.128q", ref.Name)
	case found[0].Workspace != found[len(found)-1].Workspace:
		return ref, domain.Errorf(domain.CodeConflict, "several workspaces have a key %s; name the workspace too", ref.Name)
	case found[0].Source == FromConfig:
		return ref, domain.Errorf(domain.CodeConflict, "the key %s comes from the configuration; change it there", ref.Name)
	}
	return found[0].Ref(), nil
}
