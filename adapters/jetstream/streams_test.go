package jetstream_test

import (
	"testing"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/ledger"
)

func TestTheStreamsOutliveTheServer(t *testing.T) {
	dir, limits := t.TempDir(), domain.DefaultLimits()
	s, stop := start(t, dir, limits)
	_, err := s.Ledger.Append(t.Context(), header(ledger.Opened, "g"), []byte("opened"), 0)
	must(t, err)
	_, err = s.Inbox.Append(t.Context(), key("g"), []byte("event"))
	must(t, err)
	stop()

	limits.Inbox /= 2
	s, _ = start(t, dir, limits)
	entries, err := s.Ledger.Load(t.Context(), header("", "g"))
	must(t, err)
	expectEntries(t, entries, "1:opened")
	if last, err := s.Inbox.Last(t.Context()); err != nil || last != 1 {
		t.Errorf("the inbox ends at %d, %v", last, err)
	}
}

func TestAFullInboxRefusesEventsUntilItIsTrimmed(t *testing.T) {
	limits := domain.DefaultLimits()
	limits.Inbox = 1 << 20
	s, _ := start(t, t.TempDir(), limits)
	add := func() error {
		_, err := s.Inbox.Append(t.Context(), key("g"), make([]byte, 600<<10))
		return err
	}
	must(t, add())
	if err := add(); !domain.Is(err, domain.CodeOverloaded) {
		t.Fatalf("got %v", err)
	}
	must(t, s.Inbox.Trim(t.Context(), 2))
	must(t, add())
}
