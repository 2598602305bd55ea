package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

func TestALongOpenGenerationKeepsNoOtherInTheInbox(t *testing.T) {
	run(t, func(r *rig) {
		r.limits.ReorderEvents = 1 // so that a refold out of order would show
		r.restart()
		r.send("long", open)
		var text string
		for i := 1; i <= 24; i++ { // longer than limits.idle_timeout
			r.send("long", delta(i, fmt.Sprint(i, " ")))
			text += fmt.Sprint(i, " ")
			r.send(fmt.Sprint("short", i), open, end(1))
			if pause(30 * time.Second); i%10 == 0 {
				r.restart()
			}
			if kept := len(r.inbox.Messages()); kept > 3*8 {
				r.Fatalf("after %d rounds the inbox has %d messages", i, kept)
			}
		}
		pause(3 * time.Minute)
		if kept := len(r.inbox.Messages()); kept != 0 {
			r.Fatalf("the inbox has %d messages", kept)
		}
		r.restart()
		r.send("long", end(25))
		r.expect("long", "committed", text)
		if pause(3 * time.Second); len(r.inbox.Shelf()) != 0 {
			r.Fatalf("the shelf still has %d messages", len(r.inbox.Shelf()))
		}
	})
}

func TestACrashBetweenShelvingAndTrimmingChangesNothing(t *testing.T) {
	run(t, func(r *rig) {
		r.send("g", open, delta(1, "One, "), delta(3, "three."))
		r.must(r.inbox.Shelve(r.Context(), 4, map[domain.Key]bool{key("g"): true}))
		r.restart()
		r.send("g", delta(2, "two, "), end(4))
		r.expect("g", "committed", "One, two, three.")
	})
}

func TestACrowdedInboxRefusesOnlyNewGenerations(t *testing.T) {
	run(t, func(r *rig) {
		r.limits.Inbox = 1 << 20
		r.restart()
		r.send("g", open)
		pause(time.Second)
		r.inbox.Delivery.Stall()
		r.send("g", delta(1, "Hello")) // the fold was waiting for this one already
		size, err := r.inbox.Size(r.Context())
		r.must(err)
		// Shelving frees no backlog, but would free what is folded.
		r.send("g", strings.Repeat(" ", 3<<18-int(size)-1))
		pause(time.Second)
		r.must(r.RoomFor(key("new"), []byte(open)))

		r.send("g", " ")
		pause(time.Second)
		r.expectCode(r.RoomFor(key("new"), []byte("\r\n"+open+"\n"+end(1))), domain.CodeOverloaded)
		_, _, err = r.Open(r.Context(), key("new"), event.Open{})
		r.expectCode(err, domain.CodeOverloaded)
		r.must(r.RoomFor(key("g"), []byte(open)))
		r.must(r.RoomFor(key("in-the-backlog"), []byte(end(1))))
		r.send("g", end(2))

		r.inbox.Delivery.Release()
		pause(time.Second)
		r.expect("g", "committed", "Hello")
		r.must(r.RoomFor(key("new"), []byte(open)))
	})
}
