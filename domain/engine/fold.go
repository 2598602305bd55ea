package engine

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// Submit puts well-formed event lines in the inbox, and returns their position.
func (e *Engine) Submit(ctx context.Context, key domain.Key, lines []byte) (uint64, error) {
	var taken bool
	if r := e.find(key); r != nil {
		r.mu.Lock()
		taken = r.live && !r.sealed
		r.mu.Unlock()
	} else {
		s, _ := e.cfg.Results.State(key) // at worst the events are dropped as late
		if s.Erased != nil {             // they must not reach the disk
			e.late.Add(int64(bytes.Count(bytes.TrimSpace(lines), []byte("\n")) + 1))
			return 0, nil
		}
		taken = s.Live && !s.Phase().Decided()
	}
	if taken {
		return 0, domain.Errorf(domain.CodeConflict, "generation %s is fed by a provider's stream, and takes no events", key.ID)
	}
	return e.cfg.Inbox.Append(ctx, key, lines)
}

// catchUp returns once everything that is in the inbox now has been folded.
func (e *Engine) catchUp(ctx context.Context) error {
	last, err := e.cfg.Inbox.Last(ctx)
	for err == nil {
		// Look again now and then: the inbox may have aged out meanwhile.
		round, cancel := context.WithTimeout(ctx, time.Second)
		err = e.folded.Wait(round, last)
		cancel()
		if err == nil || ctx.Err() != nil {
			break
		}
		var now uint64
		now, err = e.cfg.Inbox.Last(ctx)
		last = min(last, now)
	}
	return err
}

// fold takes one message of the inbox. It waits for no decision, so that one
// generation never holds up another.
func (e *Engine) fold(m Message) {
	defer e.folded.Rise(m.Pos)
	lines := bytes.TrimSpace(m.Data)
	if len(event.Trim(lines)) == 0 {
		return
	}
	r, made := e.runnerFor(m.Key)
	if r == nil {
		e.late.Add(int64(bytes.Count(lines, []byte("\n")) + 1))
		return
	}
	excess := made && e.undecided.Load() > int64(e.cfg.Limits.OpenGenerations)
	number := 0
	for line := range bytes.Lines(m.Data) {
		number++
		if line = event.Trim(line); len(line) == 0 {
			continue
		}
		ev, err := event.Decode(line, e.cfg.Limits.Event)
		if err != nil {
			err = fmt.Errorf("line %d of a message: %w", number, err)
		} else if ev.Type == event.TypeOpen {
			*ev.Open, err = e.resolve(m.Key, *ev.Open)
		}
		if excess {
			err = domain.Errorf(domain.CodeLimit, "%s", e.tooMany())
		}
		r.take(&ev, err, m)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.show()
}

// runnerFor returns nil if no generation has a use for events under this key.
func (e *Engine) runnerFor(key domain.Key) (r *runner, made bool) {
	if r := e.find(key); r != nil {
		return r, false
	}
	err := cmp.Or(domain.CheckID("the workspace", key.Workspace), domain.CheckID("the id", key.ID))
	if err == nil {
		err = e.makeRoom()
	}
	if err != nil {
		e.cfg.Log.Warn("dropped events from the inbox", "error", err)
		return nil, false
	}
	// One too many is let in as well, to be refused in the ledger where its producer looks.
	for {
		if r, made, err = e.claim(key, func() error { return nil }); err == nil {
			return r, made
		}
		e.cfg.Log.Error("the inbox is not being folded", "error", err)
		if !e.Crew.Pause(5 * time.Second) {
			return nil, false
		}
	}
}

// take handles one line of the inbox: an event, or why it is refused. It takes mu.
func (r *runner) take(ev *event.Event, refusal error, m Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.firstPos == 0 {
		r.firstPos = m.Pos
	}
	if !r.live {
		r.expire(m.At)
	}
	if r.live || r.sealed {
		r.e.late.Add(1)
		return
	}
	r.hear(m.At)
	switch {
	case refusal != nil:
		r.refuse(ev.Open, refusal, m.At)
	case ev.Type != event.TypeOpen:
		r.offer(ev, m.At)
	case r.fields == nil:
		if t, err := r.e.terms(m.Key, *ev.Open); err != nil {
			r.refuse(ev.Open, err, m.At)
		} else {
			r.begin(*ev.Open, t, m.At)
		}
	case r.fields.Equal(*ev.Open):
		r.e.duplicates.Add(1)
	default:
		r.end(generation.Endf(generation.Failed, domain.ConflictingEvent, "seq 0 arrived twice with different content"))
	}
}

// refuse fails the generation for a bad event, since a NATS producer has no
// other way to hear of it. The fields of a refused open are kept, so that the
// generation can be found by them.
func (r *runner) refuse(fields *event.Open, cause error, at time.Time) {
	if r.fields == nil && fields != nil {
		r.begin(*fields, terms{}, at)
	}
	reason := domain.MalformedEvent
	if domain.Is(cause, domain.CodeLimit) {
		reason = domain.LimitExceeded
	}
	r.end(generation.Endf(generation.Failed, reason, "%v", cause))
}
