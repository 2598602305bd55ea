package results

import (
	"slices"

	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// apply projects one record.
func (t tables) apply(c change) {
	switch c.Type {
	case ledger.Erased:
		t.applyTombstone(c)
	case ledger.Swept:
		for _, tombstone := range c.swept {
			t.delete(erasingTable, number(tombstone))
		}
	case ledger.Action:
		t.keepInRegister(c.Header, ledger.Entry{Seq: c.Seq, Data: c.data})
		t.applyAction(*c.action)
	case ledger.Opened, ledger.Attached, ledger.Matched, ledger.Screened, ledger.Committed, ledger.Retracted, ledger.Ended:
		t.applyRecord(c)
	default:
	}
}

func placeOf(h ledger.Header, seq uint64) []byte { return slices.Concat(moment(h.At), number(seq)) }

// applyRecord projects a record of a generation or of a screened request.
func (t tables) applyRecord(c change) {
	key, seq := rowKey(c.Header), number(c.Seq)
	t.put(recordsTable, seq, c.data)
	row := t.get(generationsTable, key)
	first := row == nil
	if first {
		row = placeOf(c.Header, c.Seq)
	}
	row = slices.Concat(row, seq)
	t.put(generationsTable, key, row)

	place, name := row[:placeLen], []byte(rowName(c.Header))
	entry := func(term string) []byte { return append(prefix(c.Workspace, term), place...) }
	if first {
		for _, term := range c.terms() {
			t.put(indexTable, entry(term), name)
		}
		if !c.Bare {
			t.put(agingTable, place, key)
		}
	}
	if first && c.Generation != "" {
		t.put(indexTable, entry(stateTerm(generation.Received)), name)
		t.put(undecidedTable, key, nil)
	}
	if n := len(c.Transitions); n > 0 && c.Transitions[n-1].State.Decided() {
		t.delete(undecidedTable, key)
		t.delete(indexTable, entry(stateTerm(generation.Received)))
		t.put(indexTable, entry(stateTerm(c.Transitions[n-1].State)), name)
	}
	t.applyOrders(c)
	if c.Type.Published() && c.Generation != "" && !c.Bare {
		t.put(feedTable, append(prefix(c.Workspace), seq...), nil)
	}
	if c.Charge.Key != "" {
		t.put(chargesTable, chargeKey(c, place), number(uint64(c.Charge.Tokens)))
	}
	t.applyMatches(c)
}

func chargeKey(c change, place []byte) []byte { return append(prefix(c.Charge.Key), place...) }

// terms are those under which the first record of a chain lists it, its state aside.
func (c change) terms() []string {
	if c.Generation == "" {
		return labelTerms('r', c.Principal)
	}
	return append(labelTerms('a', c.Operation, c.Session, c.Principal), anyTerm)
}
