package gateway

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/quota"
)

// Charges tells what keys have spent, from the ledger.
type Charges interface {
	// Charges covers the records up to upTo, by which those in open were not decided.
	Charges(ctx context.Context, keyName string, since time.Time, each func(at time.Time, tokens int64)) (open []generation.State, upTo uint64, err error)
}

// payer names a key in the ledger's charges. Workspaces may have keys of one name.
func payer(key access.Key) string { return key.Workspace + "/" + key.Name }

// account is the quota of one key. This node's requests count as they are made, and
// those of other nodes as their records arrive.
type account struct {
	quota access.Quota
	// opening is held while the ledger is read, during which mu must be free for Hear.
	opening sync.Mutex

	mu sync.Mutex
	// meter is nil until then. early is not nil meanwhile, and records wait in it.
	meter *quota.Meter
	early []charged
	// upTo is the last record that is counted.
	upTo uint64
	// open has the reservations that a record will settle.
	open map[domain.Key]charged
}

// charged is a record with a charge.
type charged struct {
	ledger.Header
	seq    uint64
	tokens int64
}

// account returns a key's account, which is made anew when its quota has changed.
func (g *Gateway) account(ctx context.Context, key access.Key) (*account, error) {
	for {
		found, known := g.accounts.Load(payer(key))
		if !known {
			g.accounts.LoadOrStore(payer(key), &account{quota: key.Quota})
		} else if a := found.(*account); a.quota != key.Quota {
			g.accounts.CompareAndDelete(payer(key), a)
		} else if err := a.read(ctx, payer(key), g.Charges); err != nil {
			return nil, fmt.Errorf("reading the quota of the key %s: %w", key.Name, err)
		} else {
			return a, nil
		}
	}
}

// read learns, the first time, what the key has spent so far.
func (a *account) read(ctx context.Context, payer string, from Charges) error {
	a.opening.Lock()
	defer a.opening.Unlock()
	if a.meter != nil {
		return nil
	}
	a.mu.Lock()
	a.early = []charged{}
	a.mu.Unlock()
	meter := quota.New(a.quota.Tokens, a.quota.Per)
	open, upTo, err := from.Charges(ctx, payer, time.Now().Add(-a.quota.Per), meter.Add)
	a.mu.Lock()
	defer a.mu.Unlock()
	early := a.early
	if a.early = nil; err != nil {
		return err
	}
	a.meter, a.upTo, a.open = meter, upTo, map[domain.Key]charged{}
	for _, s := range open {
		a.open[s.Key] = charged{Header: ledger.Header{At: s.OpenedAt()}, tokens: s.Charge.Tokens}
	}
	for _, c := range early {
		a.count(c)
	}
	return nil
}

// Hear counts what another node has charged. In a cluster it must get every record,
// in order. self is this node's name.
func (g *Gateway) Hear(self string, h ledger.Header, entry ledger.Entry) {
	if h.Type != ledger.Opened && h.Type != ledger.Screened && h.Type != ledger.Committed && h.Type != ledger.Ended {
		return
	}
	charge := gjson.GetBytes(entry.Data, "charge")
	found, known := g.accounts.Load(charge.Get("key").Str)
	if !known || gjson.GetBytes(entry.Data, "node").Str == self {
		return
	}
	a := found.(*account)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count(charged{h, entry.Seq, charge.Get("tokens").Int()})
}

// count needs mu.
func (a *account) count(c charged) {
	switch {
	case a.early != nil:
		a.early = append(a.early, c)
		return
	case a.meter == nil || c.seq <= a.upTo:
		return
	case c.Type == ledger.Opened:
		a.open[c.Key()] = c
		a.meter.Add(c.At, c.tokens)
	case c.Type == ledger.Screened:
		a.meter.Add(c.At, c.tokens)
	default:
		if reserved, open := a.open[c.Key()]; open {
			delete(a.open, c.Key())
			a.meter.Add(reserved.At, c.tokens-reserved.tokens)
		}
	}
	a.upTo = c.seq
}
