package engine

import (
	"bytes"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine/admission"
	"github.com/draftgate/draftgate/domain/event"
)

// The last quarter of the inbox is for the generations that are open.
const crowdedAt = 3

var errInboxCrowded = admission.Busy("the inbox is nearly full (limits.inbox)")

// quarterFills is about the least time in which producers could fill a quarter of the inbox.
func (e *Engine) quarterFills() time.Duration {
	const bytesPerMilli = 256 << 10
	return time.Duration(min(max(e.cfg.Limits.Inbox/4/bytesPerMilli, 50), trimEvery.Milliseconds())) * time.Millisecond
}

func (e *Engine) measureInbox() {
	for e.Crew.Pause(e.quarterFills()) {
		if !e.leading.Load() {
			e.inboxSize.Store(0)
		} else if size, err := e.cfg.Inbox.Size(e.Crew.Intake); err == nil {
			e.inboxSize.Store(size)
		}
	}
}

// inboxHolds reports whether at least so many quarters of the inbox are taken.
func (e *Engine) inboxHolds(quarters int64) bool {
	return e.inboxSize.Load() >= e.cfg.Limits.Inbox/4*quarters
}

// RoomFor fails for a producer's message that would open a generation in a crowded inbox.
// Other events pass, as their open may be among those that wait to be folded.
func (e *Engine) RoomFor(key domain.Key, lines []byte) error {
	if !e.inboxHolds(crowdedAt) || e.find(key) != nil {
		return nil
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(lines), []byte("\n"))
	if ev, err := event.Decode(event.Trim(first), e.cfg.Limits.Event); err == nil && ev.Type == event.TypeOpen {
		return errInboxCrowded
	}
	return nil
}
