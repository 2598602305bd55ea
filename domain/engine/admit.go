package engine

import (
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine/admission"
)

// maxUnprojected bounds the decided generations that stay in memory for Results.
const maxUnprojected = 16_384

// countOpen has the fold count a generation's first write, if it came from the inbox.
// It needs mu.
func (r *runner) countOpen(write func() error) func() error {
	e := r.e
	if r.firstPos == 0 {
		return write
	}
	e.foldOpensBegun.Add(1)
	return func() error {
		defer func() { e.foldOpened.Rise(e.foldOpensEnded.Add(1)) }()
		return write()
	}
}

// makeRoom holds the fold back from a new generation, so that the inbox takes the strain.
func (e *Engine) makeRoom() error {
	err := e.foldOpened.Wait(e.Crew.Life, max(e.foldOpensBegun.Load(), admission.MaxOpening)-admission.MaxOpening)
	for running := err == nil; running && e.lockedResultsLag(); {
		running = e.Crew.Pause(10 * time.Millisecond)
	}
	return err
}

// resultsLag needs mu.
func (e *Engine) resultsLag() bool { return len(e.runners)-int(e.undecided.Load()) >= maxUnprojected }

func (e *Engine) lockedResultsLag() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.resultsLag()
}

// watchBacklog keeps foldDue at where the inbox ended admission.LongestWait ago. Positions, unlike
// the times in messages, do not depend on another machine's clock.
func (e *Engine) watchBacklog() {
	ends := make([]uint64, admission.LongestWait/time.Second+1)
	for e.Crew.Pause(time.Second) {
		var last uint64
		if e.leading.Load() {
			last, _ = e.cfg.Inbox.Last(e.Crew.Intake) // with 0, nothing is due
		}
		ends = append(ends[1:], last)
		e.foldDue.Store(slices.Min(ends))
	}
}

func (e *Engine) load() (open int64, lag time.Duration) {
	if e.cfg.Lag != nil {
		lag = e.cfg.Lag()
	}
	return e.undecided.Load(), lag
}

// Busy fails while a flood of new generations is being refused, so that a caller can
// save the work of preparing one.
func (e *Engine) Busy() error { return e.door.Check() }

// BusyFor is Busy, unless the generation exists.
func (e *Engine) BusyFor(key domain.Key) error {
	if e.find(key) != nil {
		return nil
	}
	refusal := e.Busy()
	if refusal != nil {
		if known, err := e.cfg.Results.Has(key); known || err != nil {
			return err
		}
	}
	return refusal
}

// welcome says whether a generation may open. Unlike Ready, it also fails for overload,
// which is no reason to send all of a node's load to the others. It needs mu.
func (e *Engine) welcome(relayed bool) error {
	if err := e.Ready(); err != nil {
		return err
	}
	switch {
	case e.resultsLag():
		return admission.Busy("the projection is behind the ledger")
	case !relayed && e.leading.Load() && e.folded.At() < e.foldDue.Load():
		return admission.Busy("events wait in the inbox")
	case !relayed && e.inboxHolds(crowdedAt):
		return errInboxCrowded
	}
	return nil
}

// Drain refuses new generations from now on, and lets the open ones go on.
func (e *Engine) Drain() { e.draining.Store(true) }
