package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// bbolt cannot grow its file while a read transaction is open, and a draft has
// several viewers. Neither may wait for a client who has stopped reading.
func TestSlowReadersStallNobody(t *testing.T) {
	t.Parallel()
	// Each of the stalled responses below has to be more than sockets can buffer.
	// Control characters do that cheaply: each takes six bytes in JSON.
	s, text := rig.Node(t, "policies: {default: {mask_secrets: false}}"), strings.Repeat("\x01", 1200<<10)
	events := rig.Lines(rig.Answer("{}", text)...)
	commit := func(id string) {
		s.Must(t, "POST", "/v1/generations/"+id+"/events", events)
		// The list comes from bbolt, so the file has the record by now.
		if page := s.Must(t, "GET", "/v1/generations?state=committed&limit=1", ""); page.Get("generations.0.id").Str != id {
			t.Fatalf("%s is not listed as committed: %v", id, page)
		}
	}
	size := func() int64 { return must(os.Stat(filepath.Join(s.Data, "projections.db")))(t).Size() }

	commit("first")
	s.Must(t, "POST", "/v1/generations", `{"id":"g0"}`)
	for _, path := range []string{"/v1/ledger", "/v1/committed", "/v1/generations", "/v1/generations/g0/draft"} {
		unread, err := s.Request(t.Context(), "GET", path, nil)
		rig.Check(t, err)
		defer unread.Body.Close()
	}
	viewer := must(s.Watch("g0"))(t)

	// bbolt doubles its memory map, so a file that has doubled was mapped anew.
	for i, before := 0, size(); size() < 2*before; i++ {
		commit(fmt.Sprint("g", i))
	}
	if seen := must(viewer.End())(t); seen.Text != text {
		t.Errorf("beside a stalled viewer, another got %d of %d bytes", len(seen.Text), len(text))
	}
}
