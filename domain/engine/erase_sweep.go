package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// sweep erases chains whose generations have been stopped.
func (x *Eraser) sweep(heads []ledger.Header, by generation.By) error {
	e := x.e
	var gone debris
	var again atomic.Bool // a chain had a tombstone at first sight
	chains, states := make([][]ledger.Entry, len(heads)), make([]generation.State, len(heads))
	err := inParallel(heads, func(i int, head ledger.Header) (err error) {
		var once sync.Once
		chains[i], err = e.entomb(head, by, func(chain []ledger.Entry) (func(uint64) bool, error) {
			once.Do(func() {
				if slices.ContainsFunc(chain, ledger.Entry.Bare) {
					again.Store(true)
				}
			})
			return func(uint64) bool { return true }, nil
		})
		if gone.add(chains[i]); err == nil && head.Generation != "" {
			states[i], err = generation.Fold(head.Key(), chains[i])
		}
		return err
	})
	// A register's tombstone wakes those who attend, and they must find the generation's.
	if err = cmp.Or(err, e.cfg.Results.Reach(e.intake, gone.newest)); err != nil {
		return err
	}
	states = slices.DeleteFunc(states, func(s generation.State) bool { return s.Erased == nil })
	if err := x.sweepRegisters(states, &gone); err != nil {
		return err
	}
	if err := e.cfg.Results.Reach(e.intake, gone.newest); err != nil {
		return err
	}
	if err := x.shredEvents(states, again.Load()); err != nil {
		return err
	}
	if err := x.shredder.ShredRecords(e.intake, gone.records); err != nil {
		return err
	}
	return x.noteSwept(heads, chains)
}

// entomb appends tombstones to a chain until none of the records that pick dooms has
// content, and returns the chain, mended.
func (e *Engine) entomb(head ledger.Header, by generation.By, pick func([]ledger.Entry) (doomed func(seq uint64) bool, err error)) (chain []ledger.Entry, err error) {
	load := func() error {
		entries, err := e.cfg.Ledger.Load(e.life, head)
		chain = ledger.Mend(entries)
		return err
	}
	if err := load(); err != nil {
		return nil, err
	}
	err = e.persist(load, func() error {
		for {
			doomed, err := pick(chain)
			if err != nil {
				return final(err)
			}
			rec, err := generation.Entomb(chain, doomed, time.Now(), by)
			if rec == nil {
				return final(err)
			}
			if _, err := e.append(rec, rec.Header, chain[len(chain)-1].Seq); err != nil {
				return err
			}
			if err := load(); err != nil {
				return err
			}
		}
	})
	return chain, err
}

// sweepRegisters erases what erased generations have in their actions' registers.
func (x *Eraser) sweepRegisters(states []generation.State, gone *debris) error {
	type visit struct {
		ref action.Ref
		by  generation.By
	}
	erased, visits := map[domain.Key]bool{}, map[deskKey]visit{}
	for _, s := range states {
		erased[s.Key] = true
		for _, order := range s.Orders {
			ref := action.Ref{Workspace: s.Key.Workspace, ID: order.ID}
			visits[deskOf(ref)] = visit{ref, s.Erased.By}
		}
	}
	return inParallel(slices.Collect(maps.Values(visits)), func(_ int, v visit) error {
		d, err := x.e.desk(v.ref)
		if err != nil {
			return err
		}
		defer d.leave()
		chain, err := d.erase(func(id string) bool { return erased[domain.Key{Workspace: v.ref.Workspace, ID: id}] }, v.by)
		gone.add(chain)
		return err
	})
}

// erase returns the register's chain, mended.
func (d *desk) erase(erased func(generation string) bool, by generation.By) ([]ledger.Entry, error) {
	head := action.NewRegister(d.key.workspace, d.key.register).Header(time.Time{})
	chain, err := d.e.entomb(head, by, func(chain []ledger.Entry) (func(uint64) bool, error) {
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

// shredEvents waits for the last frame that tells of each generation's actions.
func (x *Eraser) shredEvents(states []generation.State, again bool) error {
	e := x.e
	keys := make([]domain.Key, len(states))
	for i, s := range states {
		keys[i] = s.Key
		s, err := e.withActions(e.intake, s)
		if err == nil && action.Final(s.Status(draft.Draft{})) {
			err = e.until(func() bool { return e.attending[s.Key] == nil })
		}
		if err != nil {
			return err
		}
	}
	return x.shredder.ShredEvents(e.intake, keys, again)
}

// noteSwept records in each workspace which tombstones need no more work.
func (x *Eraser) noteSwept(heads []ledger.Header, chains [][]ledger.Entry) error {
	swept := map[string][]uint64{}
	for i, head := range heads {
		for _, e := range chains[i] {
			if unswept, err := x.index.IsUnswept(e.Seq); err != nil {
				return err
			} else if unswept {
				swept[head.Workspace] = append(swept[head.Workspace], e.Seq)
			}
		}
	}
	for workspace, tombstones := range swept {
		slices.Sort(tombstones)
		head := ledger.Tip{}.Next(ledger.Swept, time.Now())
		head.Workspace, head.Register = workspace, "swept-"+strconv.FormatUint(tombstones[0], 10)
		data, _, err := ledger.Seal(head, ledger.Sweep{Tombstones: tombstones}, newSalt())
		if err == nil {
			_, err = x.e.cfg.Ledger.Append(x.e.intake, head, data, 0)
		}
		if err != nil && !errors.Is(err, ErrConflict) { // another node has been at it too
			return err
		}
	}
	return x.e.cfg.Results.Sync(x.e.intake)
}
