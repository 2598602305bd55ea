package engine

import (
	"context"
	"errors"

	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/generation"
)

// spawnWrite runs a ledger write in the background, and then what follows it.
func (e *Engine) spawnWrite(write func() error, then func(error)) {
	e.Crew.Spawn(func() { then(write()) })
}

// record is Journal.Record for the runner's generation. It takes mu.
func (r *runner) record(cmd generation.Command) error {
	r.writing.Take()
	defer r.writing.Give()
	s, err := r.e.Journal.Record(r.state, cmd) // only a writer changes r.state
	if err == nil {
		r.mu.Lock()
		r.state = s
		r.mu.Unlock()
	}
	return err
}

// drop gives up a generation that this runner can never decide, as when another node
// has taken it, and tells all who wait for it why. The runner stays until the record
// seq is projected. It takes mu.
func (r *runner) drop(cause error, seq uint64) {
	e := r.e
	if !r.retire(cause) || e.Crew.Life.Err() != nil { // the next start takes it up
		return
	}
	if !errors.Is(cause, errMoved) {
		e.cfg.Log.Warn("gave up a generation", "generation", r.key.ID, "error", cause)
	}
	r.stage.Leave()
	if seq == 0 {
		r.forget(0)
	} else {
		e.Crew.Spawn(func() { r.forget(seq) })
	}
}

// retire ends the runner's work, with a cause unless its decision is stored. It
// reports whether this call was the first, and takes mu.
func (r *runner) retire(cause error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if work.Closed(r.decided) {
		return false
	}
	if cause != nil {
		r.dropped.Store(&cause)
	}
	r.freeze()
	r.e.undecided.Add(-1)
	close(r.decided)
	r.e.announce(r.key)
	return true
}

// await waits for a channel that a ledger write closes, unless the runner is dropped.
func (r *runner) await(ctx context.Context, done <-chan struct{}) error {
	if err := work.Await(ctx, done); err != nil {
		return err
	}
	if cause := r.dropped.Load(); cause != nil {
		return *cause
	}
	return nil
}

// stored is await for a caller, who does not wait for ever.
func (r *runner) stored(ctx context.Context, done <-chan struct{}) error {
	if err := work.Confirmed(ctx, done); err != nil {
		return err
	}
	return r.await(ctx, done)
}
