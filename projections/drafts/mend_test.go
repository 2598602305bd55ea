package drafts

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// electing is the log of one draft, which drops frames while it has no leader.
type electing struct {
	Broadcast
	lost func(domain.Key)

	mu     sync.Mutex
	until  time.Time
	frames [][]byte
}

func (l *electing) OnLoss(lost func(domain.Key)) { l.lost = lost }

func (l *electing) Send(key domain.Key, frame []byte) error { return l.Append(key, frame) }

func (l *electing) AppendLast(_ context.Context, key domain.Key, frame []byte) error {
	return l.Append(key, frame)
}

func (l *electing) Append(key domain.Key, frame []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.until) {
		l.lost(key)
	} else {
		l.frames = append(l.frames, frame)
	}
	return nil
}

func (l *electing) Read(_ context.Context, _ domain.Key, each func([]byte)) error {
	l.mu.Lock()
	frames := slices.Clone(l.frames)
	l.mu.Unlock()
	for _, frame := range frames {
		each(frame)
	}
	return nil
}

func (l *electing) elect() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = time.Now().Add(5 * time.Second)
}

func TestFramesDroppedInAnElectionAreSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, state := &electing{}, generation.State{Key: domain.Key{Workspace: "w", ID: "g"}}
		hub := New(log, slog.New(slog.DiscardHandler))
		hub.Mirror(log)
		var d draft.Draft
		stage := hub.Begin(state.Key, d)
		say := func(text string) {
			d.AddText("0", event.Text, []byte(text))
			stage.Show(d, state.Status(d))
			stage.Flush()
		}
		wantLogged := func(want string) {
			t.Helper()
			if got, err := hub.Recall(t.Context(), state); err != nil || got.Text(event.Text) != want {
				t.Errorf("the log has %q (%v), not %q", got.Text(event.Text), err, want)
			}
		}

		say("one ")
		log.elect()
		say("two ")
		wantLogged("one ")
		time.Sleep(6 * time.Second)
		wantLogged("one two ")

		log.elect()
		say("three")
		stage.End(t.Context(), d, draft.Status{State: "cancelled", Cursor: d.Cursor()})
		wantLogged("one two three")

		// A node that was replaced without knowing it writes on.
		state.Draft, stage = d.Mark(), hub.Begin(state.Key, d)
		say(" four")
		wantLogged("one two three")
	})
}
