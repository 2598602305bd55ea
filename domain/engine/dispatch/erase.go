package dispatch

import (
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Erase entombs what erased generations have in an action's register, and returns the
// register's chain, mended.
func (x *Dispatcher) Erase(ref action.Ref, erased func(generation string) bool, by generation.By) ([]ledger.Entry, error) {
	d, err := x.desk(ref)
	if err != nil {
		return nil, err
	}
	defer d.leave()
	head := action.NewRegister(d.key.workspace, d.key.register).Header(time.Time{})
	chain, err := x.Journal.Entomb(head, by, func(chain []ledger.Entry) (func(uint64) bool, error) {
		g := action.NewRegister(d.key.workspace, d.key.register)
		err := g.Fold(chain)
		// One may have come to life since its generation was stopped. Halting it moves
		// the chain on, so this attempt loses and the next takes that record too.
		for _, a := range g.Actions {
			if !a.State.Settled() && !a.Withdrawn && erased(a.Owner()) && err == nil {
				_, err = d.do(a.ID, action.Halt{Digest: a.Digest, By: generation.By{Key: by.Key}})
			}
		}
		holding := g.Holding(erased)
		return func(seq uint64) bool { _, ok := slices.BinarySearch(holding, seq); return ok }, err
	})
	if err != nil {
		return nil, err
	}
	return chain, d.reload()
}
