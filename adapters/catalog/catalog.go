// Package catalog joins the keys and policies of the configuration with those that
// the ledger holds, and keeps the two in force.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/domain"
	rules "github.com/draftgate/draftgate/domain/catalog"
	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
)

// Where a key or a policy comes from.
const (
	FromConfig = "config"
	FromAPI    = "api"
)

// Ledger is the engine's, which can also give just the end of a chain.
type Ledger interface {
	journal.Ledger
	// Since returns the records of h's chain that follow a sequence number.
	Since(ctx context.Context, h ledger.Header, after uint64) ([]ledger.Entry, error)
}

// Catalog is safe for concurrent use.
type Catalog struct {
	ledger Ledger
	keys   *access.Keys
	// sets has the policies in force by workspace, and under "" those of the others.
	sets atomic.Pointer[map[string]policy.Set]

	mu       sync.Mutex
	cfg      config.Config
	loadedAt time.Time
	state    rules.State
	// verifier has seen the records that state has.
	verifier ledger.Verifier
	compiled map[rules.Ref]*policy.Policy
}

var _ policy.Source = (*Catalog)(nil)

// Open reads the catalog from the ledger, and from then on sets the keys in keys.
func Open(ctx context.Context, l Ledger, keys *access.Keys, cfg config.Config) (*Catalog, error) {
	c := &Catalog{ledger: l, keys: keys, verifier: ledger.Verifier{Excerpt: true}, compiled: map[rules.Ref]*policy.Policy{}}
	if err := c.read(ctx); err != nil {
		return nil, err
	}
	return c, c.Configure(ctx, cfg)
}

// Configure puts another configuration's keys and policies in force, or on an error
// changes nothing.
func (c *Catalog) Configure(ctx context.Context, cfg config.Config) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range cfg.Keys {
		if stored, ok := c.state.Keys[g.Ref()]; ok && stored.RevokedAt.IsZero() {
			return domain.Errorf(domain.CodeInvalid, "the configuration's key %s has the name of one that was made through the API; rename it", g.Name)
		} else if c.keys.IsOwn(g.Token) {
			return domain.Errorf(domain.CodeInvalid, "the configuration's key %s has the token of the server's own key", g.Name)
		}
	}
	for _, p := range cfg.Policies.All() {
		if err := journal.StorePolicy(ctx, c.ledger, p); err != nil {
			return err
		}
	}
	c.cfg, c.loadedAt = cfg, time.Now().UTC()
	c.enforce()
	return nil
}

// Refresh takes in the records that another node wrote. The connections of a key
// that was revoked there end.
func (c *Catalog) Refresh(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refresh(ctx)
}

func (c *Catalog) refresh(ctx context.Context) error {
	before := c.state.Tip
	err := c.read(ctx)
	if c.state.Tip != before {
		c.enforce()
	}
	return err
}

// read takes in the records after the tip. It never passes over a damaged one, which
// may have been a revocation.
func (c *Catalog) read(ctx context.Context) error {
	entries, err := c.ledger.Since(ctx, c.state.Next(time.Time{}), c.state.Tip.Seq)
	if err != nil {
		return fmt.Errorf("reading the keys and saved policies: %w", err)
	}
	for _, e := range entries {
		var r rules.Record
		if len(c.verifier.Problems) == 0 {
			c.verifier.Add(e)
			if err := e.Decode(&r, &r.Header); err != nil {
				c.verifier.Report(e.Seq, "", err.Error())
			}
		}
		if len(c.verifier.Problems) > 0 {
			return fmt.Errorf("the keys and saved policies cannot be trusted: %v. Restore the ledger from a backup", c.verifier.Problems[0])
		}
		r.Seq = e.Seq
		c.state.Apply(r)
	}
	for ref, saved := range c.state.Policies {
		if p := c.compiled[ref]; p == nil || p.Version != saved.Latest().Version {
			if p, err = policy.Compile(ref.Name, saved.Spec); err != nil {
				return fmt.Errorf("the saved policy %s of the workspace %s: %w", ref.Name, ref.Workspace, err)
			}
			if err := journal.StorePolicy(ctx, c.ledger, p); err != nil {
				return err
			}
			c.compiled[ref] = p
		}
	}
	return nil
}

// enforce hands out the keys and policies as they are now.
func (c *Catalog) enforce() {
	saved := map[string][]*policy.Policy{}
	for ref, p := range c.compiled {
		if !c.cfg.Defines(ref.Name) {
			saved[ref.Workspace] = append(saved[ref.Workspace], p)
		}
	}
	sets := map[string]policy.Set{"": c.cfg.Policies}
	for workspace, own := range saved {
		sets[workspace] = policy.NewSet(append(c.cfg.Policies.All(), own...)...)
	}
	c.sets.Store(&sets)

	byHash := map[string]access.Key{}
	for _, g := range c.cfg.Keys {
		byHash[access.Hash(g.Token)] = g.Key
	}
	for _, k := range c.state.Keys {
		if k.RevokedAt.IsZero() {
			byHash[k.TokenHash] = k.Key
		}
	}
	c.keys.Replace(byHash)
}

func (c *Catalog) set(workspace string) policy.Set {
	sets := *c.sets.Load()
	if set, ok := sets[workspace]; ok {
		return set
	}
	return sets[""]
}

// In implements policy.Source.
func (c *Catalog) In(workspace, name string) (*policy.Policy, error) {
	return c.set(workspace).Get(name)
}

// All implements policy.Source.
func (c *Catalog) All() []*policy.Policy {
	byVersion := map[string]*policy.Policy{}
	for _, set := range *c.sets.Load() {
		for _, p := range set.All() {
			byVersion[p.Version] = p
		}
	}
	return slices.Collect(maps.Values(byVersion))
}

// Author is who makes a change: a key, and the person whom its holder names.
type Author struct {
	access.Key
	Actor string
}

const (
	maxTries     = 8
	writeTimeout = 20 * time.Second
)

// write stores a change if the rules allow it, and then check does. It needs mu.
func (c *Catalog) write(ctx context.Context, change rules.Change, by Author, check func() error) error {
	// A stored change must come into force even if its author has hung up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	change.By, change.ByWorkspace = generation.By{Key: by.Name, Actor: by.Actor}, by.Workspace
	for range maxTries {
		if err := c.refresh(ctx); err != nil {
			return err
		}
		needed, err := c.state.Decide(change, by.Key)
		if err == nil {
			err = check()
		}
		if err != nil || !needed {
			return err
		}
		// Also after an error: the record may have been stored all the same.
		if err = journal.Put(ctx, c.ledger, c.state.Next(time.Now()), change, c.state.Tip.Seq); !errors.Is(err, journal.ErrConflict) {
			return errors.Join(err, c.refresh(ctx))
		}
	}
	return domain.Errorf(domain.CodeUnavailable, "other nodes keep changing the keys and policies; try again")
}
