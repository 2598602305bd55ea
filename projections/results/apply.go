package results

import (
	"encoding/binary"
	"slices"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// applyAll projects a batch. The records of a generation are applied together, since
// one that is opened and decided in the same batch then costs half the writes.
func (t tables) applyAll(changes []*change) {
	var runs [][]*change
	runOf := map[domain.Key]int{}
	flush := func() {
		for _, run := range runs {
			t.applyRecords(run)
		}
		runs = runs[:0]
		clear(runOf)
	}
	for _, c := range changes {
		switch c.Type {
		case ledger.Opened, ledger.Attached, ledger.Matched, ledger.Screened, ledger.Committed, ledger.Retracted, ledger.Ended:
			key := domain.Key{Workspace: c.Workspace, ID: rowName(c.Header)}
			if i, begun := runOf[key]; begun {
				runs[i] = append(runs[i], c)
			} else {
				runOf[key], runs = len(runs), append(runs, []*change{c})
			}
		case ledger.Action:
			flush()
			t.keepInRegister(c.Header, ledger.Entry{Seq: c.Seq, Data: c.data})
			t.applyAction(*c.action)
		case ledger.Erased:
			flush()
			t.applyTombstone(c)
		case ledger.Slated:
			t.add(slatedTable, number(c.Seq), c.data)
		case ledger.Swept:
			for _, tombstone := range c.swept {
				t.delete(erasingTable, number(tombstone))
				t.delete(slatedTable, number(tombstone))
			}
		default:
		}
	}
	flush()
}

func placeOf(h ledger.Header, seq uint64) []byte { return slices.Concat(moment(h.At), number(seq)) }

// applyRecords projects the next records of a generation or of a screened request.
func (t tables) applyRecords(run []*change) {
	head := run[0]
	key, name := rowKey(head.Header), rowName(head.Header)
	var first bool
	var decision generation.Phase
	place := t.changeRow(key, func(row []byte) []byte {
		if first = row == nil; first {
			row = placeOf(head.Header, head.Seq)
		}
		row = slices.Grow(row, 8*len(run))
		for _, c := range run {
			row = binary.BigEndian.AppendUint64(row, c.Seq)
			if n := len(c.Transitions); n > 0 && c.Transitions[n-1].State.Decided() {
				decision = c.Transitions[n-1].State
			}
		}
		return row
	})[:placeLen]

	if first {
		for _, term := range head.terms() {
			t.list(head.Workspace, term, place, name)
		}
		if !head.Bare {
			t.add(agingTable, place, key)
		}
	}
	switch {
	case head.Generation == "":
	case first:
		if t.list(head.Workspace, stateTerm(decision), place, name); decision == "" {
			t.add(undecidedTable, key, nil)
		}
	case decision != "":
		t.delete(undecidedTable, key)
		t.unlist(head.Workspace, stateTerm(generation.Received), place)
		t.list(head.Workspace, stateTerm(decision), place, name)
	}
	for _, c := range run {
		t.add(recordsTable, number(c.Seq), c.data)
		if c.Type.Published() && c.Generation != "" && !c.Bare {
			t.add(feedTable, append(prefix(c.Workspace), number(c.Seq)...), nil)
		}
		if c.Charge.Key != "" {
			t.put(chargesTable, chargeKey(c, place), number(uint64(c.Charge.Tokens)))
		}
		t.applyOrders(c)
		t.applyMatches(c)
	}
}

func chargeKey(c *change, place []byte) []byte { return append(prefix(c.Charge.Key), place...) }

// terms are those under which the first record of a chain lists it, its state aside.
func (c *change) terms() []string {
	if c.Generation == "" {
		return labelTerms('r', c.Principal)
	}
	return append(labelTerms('a', c.Operation, c.Session, c.Principal), anyTerm)
}
