package jetstream_test

import (
	"testing"

	"github.com/draftgate/draftgate/domain"
)

// margin is more than what a stream stores beside two messages.
const margin = 128

func TestTheCapsOfTheStreams(t *testing.T) {
	limits := domain.DefaultLimits()
	limits.Inbox, limits.Drafts = 1<<20, 1<<20
	s, _ := start(t, t.TempDir(), limits)
	for i, size := range []int{1 << 19, 1<<19 - margin, margin} {
		over := i == 2
		if _, err := s.Inbox.Append(t.Context(), key("g"), make([]byte, size)); (err != nil) != over || over && !domain.Is(err, domain.CodeOverloaded) {
			t.Errorf("message %d: %v", i, err)
		}
		must(t, s.Frames.AppendLast(t.Context(), key("g"), make([]byte, size)))
		oldest := 0
		must(t, s.Frames.Read(t.Context(), key("g"), func(frame []byte) { oldest = max(oldest, len(frame)) }))
		if forgotten := oldest != 1<<19; forgotten != over {
			t.Errorf("after frame %d the oldest has %d bytes", i, oldest)
		}
	}
}
