package audit_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain/audit"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// history has two records each of a and b in workspace w, around one of another's.
// The last of a is a commit of this text.
func history(text string) (entries []ledger.Entry) {
	tips := map[string]ledger.Tip{}
	for i, id := range []string{"a", "b", "x", "a", "b"} {
		h := tips[id].Next([]ledger.Type{ledger.Opened, ledger.Committed}[tips[id].N], time.Unix(1, 0))
		h.Workspace, h.Generation = map[bool]string{true: "other", false: "w"}[id == "x"], id
		data, hash, _ := ledger.Seal(h, map[string]string{"principal": id, "text": map[int]string{3: text}[i]}, ledger.Salt{})
		tips[id], entries = ledger.Tip{N: h.N, Hash: hash}, append(entries, ledger.Entry{Seq: uint64(i + 1), Data: data})
	}
	return entries
}

// tombstone is record 6, and replaces those of a.
func tombstone(entries []ledger.Entry) ledger.Entry {
	r, _ := generation.Entomb([]ledger.Entry{entries[0], entries[3]}, func(uint64) bool { return true }, time.Unix(2, 0), generation.By{})
	data, _ := r.Seal(ledger.Salt{})
	return ledger.Entry{Seq: 6, Data: data}
}

func erased(entries []ledger.Entry) []ledger.Entry {
	return ledger.Mend(append(slices.Clone(entries), tombstone(entries)))
}

func export(f audit.Filter, entries []ledger.Entry) (lines []string) {
	x := audit.Exporter{Filter: f, Write: func(line []byte) error { lines = append(lines, string(line)); return nil }}
	for _, e := range entries {
		_ = x.Add(e)
	}
	_ = x.Close()
	return lines
}

func check(lines []string, against *audit.Checkpoint) audit.Report {
	c := audit.Checker{Against: against}
	for _, line := range lines {
		c.Line([]byte(line))
	}
	return c.Close(0)
}

func TestEveryChangeToAnExportIsFound(t *testing.T) {
	for _, f := range []audit.Filter{{}, {Workspace: "w"}, {Principal: "b"}, {Until: time.Unix(5, 0)}} {
		lines := export(f, erased(history("hello")))
		if r := check(lines, nil); !r.OK || r.Records != len(lines) || len(lines) < 2 {
			t.Fatalf("%+v: %+v", f, r)
		}
		for i, line := range lines {
			var seq uint64
			_, _ = fmt.Sscanf(line, `{"seq":%d`, &seq)
			dropped := check(slices.Delete(slices.Clone(lines), i, i+1), nil)
			if dropped.OK || i < len(lines)-1 && dropped.Problems[0].Seq != seq {
				t.Errorf("%+v without record %d: %v", f, seq, dropped.Problems)
			}
			if check(slices.Insert(slices.Clone(lines), i, line), nil).OK {
				t.Errorf("%+v with record %d twice passed", f, seq)
			}
			for j := range i {
				swapped := slices.Clone(lines)
				if swapped[i], swapped[j] = lines[j], line; check(swapped, nil).OK {
					t.Errorf("%+v with lines %d and %d swapped passed", f, i, j)
				}
			}
			for at := range len(line) - 1 {
				changed, flipped := slices.Clone(lines), []byte(line)
				flipped[at] ^= 1
				if changed[i] = string(flipped); check(changed, nil).OK {
					t.Errorf("%+v passed with %s", f, flipped)
				}
			}
		}
	}
}

func TestAnExportAsPeopleSaveItVerifies(t *testing.T) {
	lines := export(audit.Filter{}, history("hello"))
	saved := "\uFEFF" + strings.ReplaceAll(strings.Join(lines, " \n"), "\n", "\r\n") + "\r\n"
	if got, want := check(strings.Split(saved, "\n"), nil), check(lines, nil); !got.OK || *got.Checkpoint != *want.Checkpoint {
		t.Errorf("got %+v", got)
	}
	if check([]string{""}, nil).OK {
		t.Error("an empty file passed")
	}
}

func TestACheckpointOutlastsErasureAndNothingElse(t *testing.T) {
	honest, forged := history("hello"), history("jello")
	checkpoint := check(export(audit.Filter{}, honest), nil).Checkpoint
	stripped := erased(honest)[:5]
	catalog, _, _ := ledger.Seal(ledger.Header{Type: ledger.Catalog, Register: "keys", N: 1}, struct{}{}, ledger.Salt{})
	bareCatalog, _ := ledger.Entry{Seq: 6, Data: catalog}.Strip()
	for name, c := range map[string]struct {
		entries []ledger.Entry
		want    string
	}{
		"as it was":                     {honest, "[]"},
		"erased":                        {erased(honest), "[]"},
		"a tombstone not yet acted on":  {append(slices.Clone(honest), tombstone(honest)), "[]"},
		"sealed anew":                   {forged, "record 5: the history up to it is not the checkpoint's"},
		"sealed anew and erased":        {erased(forged), "record 5: the history up to it is not the checkpoint's"},
		"a tombstone with another head": {append(slices.Clone(stripped), tombstone(forged)), "does not hold the head of record 4"},
		"the same beside the original":  {append(slices.Clone(honest), tombstone(forged)), "does not hold the head of record 4"},
		"no tombstone":                  {stripped, "record 1 (generation w/a): its content is gone"},
		"cut short":                     {honest[:4], "record 5: it is missing: the checkpoint lies past the end"},
		"a hole":                        {append(slices.Clone(honest), ledger.Entry{Seq: 6}), "record 6: it is missing"},
		"keys erased":                   {append(slices.Clone(honest), bareCatalog.Entry()), "its content was changed"},
	} {
		if got := fmt.Sprint(check(export(audit.Filter{}, c.entries), checkpoint).Problems); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestADamagedRecordIsNamedButNotShownToAWorkspace(t *testing.T) {
	entries := history("hello")
	entries[2].Data = bytes.Replace(entries[2].Data, []byte(`"other"`), []byte(`"w"`), 1)
	lines := export(audit.Filter{Workspace: "w"}, entries)
	if r := check(lines, nil); r.OK || r.Problems[0].Seq != 3 || strings.Contains(strings.Join(lines, ""), `"x"`) {
		t.Errorf("got %v from %v", r.Problems, lines)
	}
}
