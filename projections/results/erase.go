package results

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain/engine/erasure"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

var _ erasure.Index = (*Store)(nil)

// applyTombstone takes back all that a chain's records have caused, and applies them
// again with the bare ones in their places. The outcome is the same whether the whole
// ones were ever seen here or not, so a rebuild arrives at it too.
func (t tables) applyTombstone(c *change) {
	t.put(metaTable, []byte(unscrubbed), nil)
	tombstone := ledger.Entry{Seq: c.Seq, Data: c.data}
	if isActionRegister(c.Register) {
		t.refoldRegister(c.Header, tombstone)
		return
	}
	var run []*change
	for _, e := range ledger.Mend(append(t.forget(c.Header), tombstone)) {
		if again, err := decode(e); err == nil && again.Chain() == c.Chain() { // an audit names any other
			t.delete(recordsTable, number(e.Seq))
			run = append(run, again)
		}
	}
	t.applyRecords(run)
	t.put(erasingTable, number(c.Seq), rowKey(c.Header))
}

// forget removes every trace of a generation or a screened request, and returns its
// records.
func (t tables) forget(h ledger.Header) []ledger.Entry {
	key := rowKey(h)
	row := t.row(key)
	if row == nil {
		return nil
	}
	place, chain := row[:placeLen], t.chain(row)
	t.changeRow(key, func([]byte) []byte { return nil })
	t.delete(undecidedTable, key)
	t.delete(agingTable, place)
	var terms []string
	for _, phase := range generation.Phases() {
		terms = append(terms, stateTerm(phase))
	}
	for _, e := range chain {
		c, _ := decode(e) // it was stored here because it could be decoded
		terms = append(terms, c.terms()...)
		t.delete(feedTable, append(prefix(h.Workspace), number(e.Seq)...))
		t.delete(chargesTable, chargeKey(c, place))
		t.eachMatch(c, func(place []byte, _ generation.FeedMatch, terms []string) {
			t.delete(matchesTable, place)
			for _, term := range terms {
				t.unlist(c.Workspace, term, place)
			}
		})
		for _, id := range c.ActionIDs {
			t.delete(outboxTable, orderKey(h.Key(), id))
		}
	}
	for _, term := range terms {
		t.unlist(h.Workspace, term, place)
	}
	return chain
}

// A screened request has a row among the generations, under a name that no id can be.
const requestMark = "/"

func rowName(h ledger.Header) string {
	if h.Register != "" {
		return requestMark + h.Register
	}
	return h.Generation
}

func rowKey(h ledger.Header) []byte { return nameKey(h.Workspace, rowName(h)) }

func chainOf(workspace, name string) ledger.Header {
	if register, ok := strings.CutPrefix(name, requestMark); ok {
		return ledger.Header{Workspace: workspace, Register: register}
	}
	return ledger.Header{Workspace: workspace, Generation: name}
}

func chainAt(key []byte) ledger.Header {
	workspace, name, _ := strings.Cut(string(key), "\x00")
	return chainOf(workspace, name)
}

// Unswept implements erasure.Index.
func (s *Store) Unswept(limit int) (chains []ledger.Header, err error) {
	err = s.view(func(t tables) error {
		c := t.bucket(erasingTable).Cursor()
		for key, stored := c.First(); key != nil && len(chains) < limit; key, stored = c.Next() {
			chains = append(chains, chainAt(checked(key, stored)))
		}
		return nil
	})
	return chains, err
}

// IsUnswept implements erasure.Index.
func (s *Store) IsUnswept(tombstone uint64) (unswept bool, err error) {
	err = s.view(func(t tables) error { unswept = t.get(erasingTable, number(tombstone)) != nil; return nil })
	return unswept, err
}

// Slates implements erasure.Index.
func (s *Store) Slates() (slates []ledger.Entry, err error) {
	err = s.view(func(t tables) error {
		t.scan(slatedTable, nil, func(seq, data []byte) {
			slates = append(slates, ledger.Entry{Seq: binary.BigEndian.Uint64(seq), Data: bytes.Clone(data)})
		})
		return nil
	})
	return slates, err
}

// OfPrincipal implements erasure.Index.
func (s *Store) OfPrincipal(workspace, principal string) (chains []ledger.Header, err error) {
	err = s.view(func(t tables) error {
		for _, term := range slices.Concat(labelTerms('a', "", "", principal), labelTerms('r', principal)) {
			t.scan(indexTable, prefix(workspace, term), func(_, name []byte) { chains = append(chains, chainOf(workspace, string(name))) })
		}
		return nil
	})
	return chains, err
}

// Older implements erasure.Index.
func (s *Store) Older(than time.Time, after []byte, limit int) (chains []ledger.Header, next []byte, err error) {
	err = s.view(func(t tables) error {
		c, end := t.bucket(agingTable).Cursor(), moment(than)
		key, stored := c.Seek(append(slices.Clip(after), 0))
		for ; key != nil && bytes.Compare(key, end) < 0 && len(chains) < limit; key, stored = c.Next() {
			chains, next = append(chains, chainAt(checked(key, stored))), bytes.Clone(key)
		}
		return nil
	})
	return chains, next, err
}

// Bare returns what tombstones hold of the records from one sequence number up to
// another, of which there are at most limit.
func (s *Store) Bare(ctx context.Context, from, before uint64, limit int) (bare []ledger.Entry, err error) {
	read := func(t tables) error {
		bare = nil
		c := t.bucket(recordsTable).Cursor()
		for key, stored := c.Seek(number(from)); key != nil && len(bare) < limit; key, stored = c.Next() {
			e := ledger.Entry{Seq: binary.BigEndian.Uint64(key), Data: checked(key, stored)}
			if e.Seq >= before {
				break
			} else if e.Bare() {
				bare = append(bare, ledger.Entry{Seq: e.Seq, Data: bytes.Clone(e.Data)})
			}
		}
		return nil
	}
	// A tombstone is stored before its records go, but may not be projected yet.
	if err = s.view(read); err == nil && (len(bare) == 0 || bare[len(bare)-1].Seq-from >= uint64(len(bare))) {
		if err = s.Sync(ctx); err == nil {
			err = s.view(read)
		}
	}
	return bare, err
}
