package erasure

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
	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// sweep erases chains whose generations have been stopped.
func (x *Eraser) sweep(heads []ledger.Header, by generation.By) error {
	var gone debris
	var again atomic.Bool // a chain had a tombstone at first sight
	chains, states := make([][]ledger.Entry, len(heads)), make([]generation.State, len(heads))
	err := inParallel(heads, func(i int, head ledger.Header) (err error) {
		var once sync.Once
		chains[i], err = x.engine.Journal.Entomb(head, by, func(chain []ledger.Entry) (func(uint64) bool, error) {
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
	if err = cmp.Or(err, x.index.Reach(x.engine.Crew.Intake, gone.newest)); err != nil {
		return err
	}
	states = slices.DeleteFunc(states, func(s generation.State) bool { return s.Erased == nil })
	if err := x.sweepRegisters(states, &gone); err != nil {
		return err
	}
	if err := x.index.Reach(x.engine.Crew.Intake, gone.newest); err != nil {
		return err
	}
	if err := x.shredEvents(states, again.Load()); err != nil {
		return err
	}
	if err := x.shredder.ShredRecords(x.engine.Crew.Intake, gone.records); err != nil {
		return err
	}
	return x.noteSwept(heads, chains)
}

// sweepRegisters erases what erased generations have in their actions' registers.
func (x *Eraser) sweepRegisters(states []generation.State, gone *debris) error {
	type visit struct {
		ref action.Ref
		by  generation.By
	}
	erased, visits := map[domain.Key]bool{}, map[domain.Key]visit{}
	for _, s := range states {
		erased[s.Key] = true
		for _, order := range s.Orders {
			ref := action.Ref{Workspace: s.Key.Workspace, ID: order.ID}
			visits[domain.Key{Workspace: ref.Workspace, ID: action.RegisterOf(ref.ID)}] = visit{ref, s.Erased.By}
		}
	}
	return inParallel(slices.Collect(maps.Values(visits)), func(_ int, v visit) error {
		chain, err := x.engine.Actions.Erase(v.ref, func(id string) bool { return erased[domain.Key{Workspace: v.ref.Workspace, ID: id}] }, v.by)
		gone.add(chain)
		return err
	})
}

// shredEvents waits for the last frame that tells of each generation's actions.
func (x *Eraser) shredEvents(states []generation.State, again bool) error {
	keys := make([]domain.Key, len(states))
	for i, s := range states {
		keys[i] = s.Key
		s, err := x.engine.Actions.Attach(x.engine.Crew.Intake, s)
		if err == nil && action.Final(s.Status(draft.Draft{})) {
			err = x.until(func() bool { return !x.engine.Attends(s.Key) })
		}
		if err != nil {
			return err
		}
	}
	return x.shredder.ShredEvents(x.engine.Crew.Intake, keys, again)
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
		if err := x.noteSweep(workspace, tombstones); err != nil {
			return err
		}
	}
	return x.index.Sync(x.engine.Crew.Intake)
}

func (x *Eraser) noteSweep(workspace string, seqs []uint64) error {
	slices.Sort(seqs)
	return x.note(ledger.Swept, workspace, "swept-"+strconv.FormatUint(seqs[0], 10), ledger.Sweep{Tombstones: seqs})
}

// note stores a record that is the only one of its register.
func (x *Eraser) note(kind ledger.Type, workspace, register string, content any) error {
	head := ledger.Tip{}.Next(kind, time.Now())
	head.Workspace, head.Register = workspace, register
	err := journal.Put(x.engine.Crew.Intake, x.engine.Journal, head, content, 0)
	if err == nil || errors.Is(err, journal.ErrConflict) { // another node has been at it too
		return nil
	}
	return errors.Join(errUnfinished, err)
}

// debris is what one sweep has to remove.
type debris struct {
	mu      sync.Mutex
	records []uint64
	newest  uint64
}

// add takes a mended chain.
func (d *debris) add(chain []ledger.Entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range chain {
		if d.newest = max(d.newest, e.Seq); e.Bare() {
			d.records = append(d.records, e.Seq)
		}
	}
}
