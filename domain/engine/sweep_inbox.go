package engine

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
)

const (
	// trimEvery is how often the inbox is rid of what no open generation needs. That
	// keeps a restart quick, and unguarded text on the disk short-lived.
	trimEvery = 2 * time.Second
	// shelveEvery is how often the generations that are older than that move to the shelf.
	shelveEvery = time.Minute
	// shelveAgain is the pause after a move has failed, as the shelf may be full.
	shelveAgain = 10 * time.Second
)

// trimmer keeps the inbox short. Only its head can be cut off cheaply, so the events of
// generations that pin the head move to the shelf.
type trimmer struct {
	*Engine
	// head is the position before which the inbox is empty.
	head uint64
	// aging is where the fold stood at marked, and aged where at the mark before.
	aging, aged           uint64
	marked, tried, failed time.Time
}

func (e *Engine) trimInbox() {
	t := trimmer{Engine: e, head: 1, marked: time.Now(), tried: time.Now()}
	for e.Crew.Pause(e.quarterFills()) {
		if !e.inboxHolds(1) && time.Since(t.tried) < trimEvery {
			continue
		}
		t.tried = time.Now()
		if err := t.trim(); err != nil && e.Crew.Intake.Err() == nil {
			e.cfg.Log.Warn("the inbox was not trimmed", "error", err)
		}
	}
}

func (t *trimmer) trim() error {
	ctx, cancel := context.WithTimeout(t.Crew.Intake, 2*shelveEvery)
	defer cancel()
	leads := t.sameTerm()
	unfolded := t.folded.At() + 1
	if time.Since(t.marked) >= shelveEvery {
		t.marked, t.aged, t.aging = time.Now(), t.aging, unfolded
	}
	open, needs, keep := map[domain.Key]bool{}, map[domain.Key]uint64{}, unfolded
	for _, r := range t.all() {
		r.mu.Lock()
		if !r.state.Phase().Decided() {
			if open[r.key] = true; r.firstPos != 0 {
				needs[r.key], keep = r.firstPos, min(keep, r.firstPos)
			}
		}
		r.mu.Unlock()
	}
	if !leads() {
		return nil
	}
	keep = max(keep, t.head)
	if cut := t.cut(ctx, keep, unfolded); cut > keep && t.shelve(ctx, cut, needs) {
		keep = cut
	}
	// A node that took over meanwhile may have read the shelf too early.
	if !leads() {
		return nil
	}
	if keep > t.head {
		if err := t.cfg.Inbox.Trim(ctx, keep); err != nil {
			return err
		}
		t.head = keep
	}
	return t.cfg.Inbox.Release(ctx, open)
}

// sameTerm returns a test of whether this node has led from now until then. If not, it
// may have lost runners, or passed over events.
func (e *Engine) sameTerm() func() bool {
	stepDowns, led := e.stepDowns.Load(), e.leading.Load()
	var lease time.Time
	if r := e.roster.Load(); r != nil {
		lease = r.since
	}
	return func() bool {
		return led && e.leading.Load() && e.stepDowns.Load() == stepDowns && e.heldSince(lease) && e.Crew.Intake.Err() == nil
	}
}

// cut says up to where the inbox should go, if open generations pin it from keep on.
func (t *trimmer) cut(ctx context.Context, keep, unfolded uint64) uint64 {
	cut := min(t.aged, unfolded)
	if !t.inboxHolds(1) || keep >= unfolded {
		return cut
	}
	last, err := t.cfg.Inbox.Last(ctx)
	if err != nil || last < keep {
		return cut
	}
	// A backlog is not pinned. The youngest are left, since most will soon be decided.
	pinned := unfolded - keep
	if float64(t.inboxSize.Load())*float64(pinned)/float64(last+1-t.head) >= float64(t.cfg.Limits.Inbox/4) {
		cut = max(cut, unfolded-pinned/4)
	}
	return cut
}

// shelve reports whether the inbox may now go up to cut.
func (t *trimmer) shelve(ctx context.Context, cut uint64, needs map[domain.Key]uint64) bool {
	if time.Since(t.failed) < shelveAgain {
		return false
	}
	keys := map[domain.Key]bool{}
	for key, first := range needs {
		if first < cut {
			keys[key] = true
		}
	}
	err := t.cfg.Inbox.Shelve(ctx, cut, keys)
	if err != nil && t.Crew.Intake.Err() == nil {
		t.failed = time.Now()
		t.cfg.Log.Warn("generations that have been open for long keep the inbox from being trimmed (limits.inbox)", "error", err)
	}
	return err == nil
}
