package scenarios_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func wantDoomedGone(t *testing.T, s *rig.Server) {
	t.Helper()
	if files := must(s.Search("doomed"))(t); len(files) > 0 {
		t.Errorf("erased text is still in %v", files)
	}
}

// More generations than one batch, over several blocks of each stream, between others
// that must survive a recovery which checks every record of every block.
func TestErasingAPrincipalLeavesOthersWhole(t *testing.T) {
	t.Parallel()
	n := 1800
	if testing.Short() {
		n = 300
	}
	s := rig.Node(t, "")
	s.Must(t, "POST", "/v1/generations/pin/events", rig.Lines(rig.Open("{}"), rig.Delta(1, "Pinned.")))
	textOf := func(i int) (principal, text string) {
		principal = []string{"doomed", "spared", "spared"}[i%3]
		return principal, strings.Repeat(fmt.Sprint("of ", principal, " ", i, ". "), 400)
	}
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range n {
		writers.Go(func() error {
			principal, text := textOf(i)
			_, err := s.Call("POST", fmt.Sprintf("/v1/generations/g%d/events", i), rig.Lines(rig.Answer(`{"principal":"`+principal+`"}`, text)...))
			return err
		})
	}
	rig.Check(t, writers.Wait())
	began := time.Now()
	if got := s.Must(t, "POST", "/v1/erasures", `{"principal":"doomed"}`).Get("erased.#").Int(); int(got) != n/3 {
		t.Errorf("erased %d", got)
	}
	t.Log("the erasure took", time.Since(began))
	wantDoomedGone(t, s)

	rig.Check(t, s.Stop())
	for _, index := range must(filepath.Glob(s.Data + "/jetstream/*/streams/*/msgs/index.db"))(t) {
		rig.Check(t, os.Remove(index))
	}
	rig.Check(t, s.Start())
	decisions := readLedger(t, s)
	for i := range n {
		principal, text := textOf(i)
		if principal == "doomed" {
			text = ""
		}
		if got := decisions[fmt.Sprint("g", i)]; got != (decision{"committed", text}) {
			t.Fatalf("g%d is %.60v", i, got)
		}
	}
	if view := s.Must(t, "POST", "/v1/generations/pin/events", rig.End(2, "Pinned.")); view.Get("result.text").Str != "Pinned." {
		t.Errorf("the open generation became %s", view)
	}
	wantDoomedGone(t, s)
}

// The ledger is left as by a crash after the tombstone and some of the deletions.
func TestAnErasureCutShortIsFinishedAtTheNextStart(t *testing.T) {
	t.Parallel()
	for deleted := range 3 {
		s := rig.Node(t, "")
		s.Must(t, "POST", "/v1/generations/pin/events", rig.Lines(rig.Open("{}"), rig.Delta(1, "Pinned.")))
		s.Must(t, "POST", "/v1/generations/g/events", rig.Lines(rig.Answer(`{"session":"doomed"}`, "doomed words")...))
		rig.Check(t, s.Stop())

		server := must(jetstream.StartServer(jetstream.ServerConfig{Dir: s.Data, Log: slog.New(slog.DiscardHandler)}))(t)
		nc := must(server.Dial())(t)
		l := must(jetstream.OpenLedger(t.Context(), nc))(t)
		chain := must(l.Load(t.Context(), ledger.Header{Workspace: "default", Generation: "g"}))(t)
		tombstone := must(generation.Entomb(chain, func(uint64) bool { return true }, time.Now(), generation.By{}))(t)
		must(l.Append(t.Context(), tombstone.Header, must(tombstone.Seal(ledger.Salt{}))(t), chain[1].Seq))(t)
		for _, e := range chain[2-deleted:] {
			must(nc.Request("$JS.API.STREAM.MSG.DELETE."+jetstream.LedgerStream, fmt.Appendf(nil, `{"seq":%d,"no_erase":true}`, e.Seq), rig.Patience))(t)
		}
		nc.Close()
		server.Close()

		rig.Check(t, s.Start())
		wantDoomedGone(t, s)
		if got := readLedger(t, s)["g"]; got != (decision{state: "committed"}) {
			t.Errorf("after %d deletions it is %v", deleted, got)
		}
		rig.Check(t, s.Restart()) // the inbox's last message is gone, and must not be waited for
	}
}

// Exports verify while an erasure runs, and after a kill in the midst of it. Only the
// first batch has its tombstones by then.
func TestAnErasureSurvivesAKill(t *testing.T) {
	t.Parallel()
	const n = 600
	s := rig.Process(t, "")
	s.Must(t, "POST", "/v1/generations/pin/events", rig.Lines(rig.Open("{}"), rig.Delta(1, "Pinned.")))
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range n {
		writers.Go(func() error {
			_, err := s.Call("POST", fmt.Sprintf("/v1/generations/g%d/events", i), rig.Lines(rig.Answer(`{"principal":"doomed"}`, "doomed words")...))
			return err
		})
	}
	rig.Check(t, writers.Wait())
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = s.Try("POST", "/v1/erasures", `{"principal":"doomed"}`)
	}()
	rig.Check(t, rig.Eventually(func() error {
		if readLedger(t, s)["g100"].text != "" {
			return errors.New("the deletions have not begun")
		}
		return nil
	}))
	rig.Check(t, s.Kill())
	<-answered
	rig.Check(t, s.Start())
	wantDoomedGone(t, s)
	if got := len(readLedger(t, s)); got != n {
		t.Errorf("%d generations have their history", got)
	}
}
