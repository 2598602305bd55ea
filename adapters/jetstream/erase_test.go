package jetstream_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/ledger"
)

func blockFiles(t *testing.T, dir, stream string) (paths []string, all []byte) {
	paths, err := filepath.Glob(filepath.Join(dir, "jetstream/*/streams", stream, "msgs/*.blk"))
	must(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		all = append(all, data...)
	}
	return paths, all
}

func TestThousandsOfFramesAreShreddedFromAmongOthers(t *testing.T) {
	dir := t.TempDir()
	s, _ := start(t, dir, domain.DefaultLimits())
	for i := range 15000 {
		id := []string{"doomed", "spared", "spared"}[i%3]
		must(t, s.Frames.Append(key(id), bytes.Repeat([]byte(id+"!"), 100)))
	}
	must(t, s.Frames.AppendLast(t.Context(), key("spared"), []byte("last")))
	began := time.Now()
	must(t, jetstream.Shredder{Streams: s, Dir: dir}.ShredEvents(t.Context(), []domain.Key{key("doomed")}, false))
	t.Log("5,000 frames took", time.Since(began))
	if paths, all := blockFiles(t, dir, jetstream.DraftsStream); len(paths) < 2 || bytes.Contains(all, []byte("doomed!")) {
		t.Errorf("the frames are still in one of %d blocks", len(paths))
	}
	left := 0
	must(t, s.Frames.Read(t.Context(), key("spared"), func([]byte) { left++ }))
	if left != 10001 {
		t.Errorf("%d frames of the other are left", left)
	}
}

func TestFramesAreFoundInWhicheverBlockTheyLie(t *testing.T) {
	dir, limits := t.TempDir(), domain.DefaultLimits()
	limits.Drafts = 30 << 20
	s, _ := start(t, dir, limits)
	add := func(id string, size int) {
		must(t, s.Frames.AppendLast(t.Context(), key(id), append([]byte(id+"!"), make([]byte, size)...)))
	}
	add("dropped", 1<<20)
	for i := range 29 {
		if add("spared", 1<<20); i == 12 || i == 20 {
			add("scattered", 0)
			add("purged", 0)
		}
	}
	shredder := jetstream.Shredder{Streams: s, Dir: dir}
	must(t, jetstream.Shredder{Streams: s}.ShredEvents(t.Context(), []domain.Key{key("purged")}, false)) // as if it died before the files
	for id, again := range map[string]bool{"dropped": false, "scattered": false, "purged": true} {
		if paths, all := blockFiles(t, dir, jetstream.DraftsStream); len(paths) < 4 || !bytes.Contains(all, []byte(id+"!")) {
			t.Fatalf("%s is in none of %d blocks, so this test shows nothing", id, len(paths))
		}
		must(t, shredder.ShredEvents(t.Context(), []domain.Key{key(id)}, again))
		if _, all := blockFiles(t, dir, jetstream.DraftsStream); bytes.Contains(all, []byte(id+"!")) {
			t.Errorf("%s is on the disk", id)
		}
	}
}

func TestEventsAreShreddedWhetherTrimmedOrNot(t *testing.T) {
	dir := t.TempDir()
	s, _ := start(t, dir, domain.DefaultLimits())
	add := func(id string, size int) uint64 {
		pos, err := s.Inbox.Append(t.Context(), key(id), append([]byte(id+"!"), make([]byte, size)...))
		must(t, err)
		return pos
	}
	add("doomed", 0)
	must(t, s.Inbox.Trim(t.Context(), add("large", 3<<20)))
	kept := add("spared", 0)
	add("doomed", 0)
	if _, all := blockFiles(t, dir, jetstream.InboxStream); !bytes.Contains(all, []byte("doomed!")) {
		t.Fatal("a trim has removed the bytes, so this test shows nothing")
	}
	must(t, jetstream.Shredder{Streams: s, Dir: dir}.ShredEvents(t.Context(), []domain.Key{key("doomed")}, false))
	// This trim frees most of the block, for which the server would write it anew.
	must(t, s.Inbox.Trim(t.Context(), kept))
	if _, all := blockFiles(t, dir, jetstream.InboxStream); bytes.Contains(all, []byte("doomed!")) {
		t.Error("the events are on the disk")
	}
	if last, err := s.Inbox.Last(t.Context()); last != kept {
		t.Errorf("the inbox ends at %d, %v", last, err)
	}
}

func TestShelvedEventsAreShredded(t *testing.T) {
	dir := t.TempDir()
	s, _ := start(t, dir, domain.DefaultLimits())
	for _, id := range []string{"doomed", "spared"} {
		_, err := s.Inbox.Append(t.Context(), key(id), []byte(id+"!"))
		must(t, err)
	}
	must(t, s.Inbox.Shelve(t.Context(), 3, map[domain.Key]bool{key("doomed"): true, key("spared"): true}))
	must(t, jetstream.Shredder{Streams: s, Dir: dir}.ShredEvents(t.Context(), []domain.Key{key("doomed")}, false))
	if _, all := blockFiles(t, dir, jetstream.ShelfStream); bytes.Contains(all, []byte("doomed!")) || !bytes.Contains(all, []byte("spared!")) {
		t.Errorf("the shelf's files have %q", all)
	}
}

func TestARecordLeftHalfBlankCostsNoOther(t *testing.T) {
	dir := t.TempDir()
	s, stop := start(t, dir, domain.DefaultLimits())
	for i, text := range []string{"first", "doomed-doomed", "third"} {
		_, err := s.Ledger.Append(t.Context(), header(ledger.Opened, "g"), []byte(text), uint64(i))
		must(t, err)
	}
	paths, before := blockFiles(t, dir, jetstream.LedgerStream)
	must(t, jetstream.Shredder{Streams: s, Dir: dir}.ShredRecords(t.Context(), []uint64{2}))
	stop()

	_, torn := blockFiles(t, dir, jetstream.LedgerStream)
	copy(torn[bytes.Index(before, []byte("doomed")):], "doomed")
	must(t, os.WriteFile(paths[0], torn, 0o600))
	must(t, os.Remove(filepath.Join(filepath.Dir(paths[0]), "index.db")))
	path, _ := filepath.Rel(dir, paths[0])
	must(t, os.WriteFile(filepath.Join(dir, "erasing.json"), fmt.Appendf(nil, `{"Path":%q,"Stream":%q,"Index":1,"Seqs":[2]}`, path, jetstream.LedgerStream), 0o600))

	s, _ = start(t, dir, domain.DefaultLimits())
	entries, err := s.Ledger.Load(t.Context(), header("", "g"))
	must(t, err)
	expectEntries(t, entries, "1:first 3:third")
	if _, all := blockFiles(t, dir, jetstream.LedgerStream); bytes.Contains(all, []byte("doomed")) {
		t.Error("the rest of it is still there")
	}
}
