package ledger_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/draftgate/draftgate/domain/ledger"
)

func seal(t *testing.T, h ledger.Header, text string) ([]byte, string) {
	t.Helper()
	data, hash, err := ledger.Seal(h, map[string]string{"text": text}, ledger.Salt{1})
	if err != nil {
		t.Fatal(err)
	}
	return data, hash
}

func header(id string, n int, prev string) ledger.Header {
	return ledger.Header{Format: ledger.Format, Type: ledger.Opened, Workspace: "w", Generation: id, N: n, Prev: prev}
}

// sample interleaves the chains a and b. Its content looks like a seal.
func sample(t *testing.T) (entries []ledger.Entry) {
	tips := map[string]string{}
	for i, id := range []string{"a", "b", "a", "b"} {
		var data []byte
		data, tips[id] = seal(t, header(id, i/2+1, tips[id]), `,"content_digest":"`)
		entries = append(entries, ledger.Entry{Seq: uint64(i + 1), Data: data})
	}
	return entries
}

func verify(entries []ledger.Entry) []ledger.Problem {
	var v ledger.Verifier
	for _, e := range entries {
		v.Add(e)
	}
	v.Reach(4)
	return v.Problems
}

func TestAnyChangedByteIsNamed(t *testing.T) {
	entries := sample(t)
	for _, e := range entries {
		for i := range e.Data {
			for _, flip := range []byte{0x01, 0x20, 0x80} {
				e.Data[i] ^= flip
				if problems := verify(entries); len(problems) == 0 || problems[0].Seq != e.Seq {
					t.Fatalf("record %d as %q: %v", e.Seq, e.Data, problems)
				}
				e.Data[i] ^= flip
			}
			if _, _, err := ledger.ReadHeader(e.Data[:i]); err == nil && i < bytes.Index(e.Data, []byte(`,"salt"`)) {
				t.Fatalf("%q passed for a record", e.Data[:i])
			}
		}
	}
}

func TestChangesToTheLedgerAreNamed(t *testing.T) {
	e := sample(t)
	forged, _ := seal(t, header("a", 1, ""), "other")
	for want, entries := range map[string][]ledger.Entry{
		"[]":                        e,
		"[record 4: it is missing]": e[:3],
		"[record 3: it is missing, with all up to record 4]":                                                      e[:2],
		"[record 4: it is out of order]":                                                                          append(slices.Clone(e[:3]), ledger.Entry{Seq: 4, Data: e[3].Data}, ledger.Entry{Seq: 4, Data: fresh(t)}),
		"[record 3 (generation w/a): the record before it in its chain was replaced]":                             {{Seq: 1, Data: forged}, e[1], e[2], e[3]},
		"[record 1: it is missing record 3 (generation w/a): it is number 2 of its chain, where number 1 is due]": e[1:],
		"[record 1 (generation w/a): it is number 2 of its chain, where number 1 is due " +
			"record 3 (generation w/a): it is number 1 of its chain, where number 3 is due]": {{Seq: 1, Data: e[2].Data}, e[1], {Seq: 3, Data: e[0].Data}, e[3]},
	} {
		if got := fmt.Sprint(verify(entries)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func fresh(t *testing.T) []byte {
	data, _ := seal(t, header("c", 1, ""), "")
	return data
}

func TestAnExcerptMayHaveHoles(t *testing.T) {
	e, v := sample(t), ledger.Verifier{Excerpt: true}
	v.Add(e[1])
	v.Add(e[3])
	if len(v.Problems) != 0 || v.Records != 2 || v.Chains() != 1 {
		t.Errorf("got %+v", v)
	}
}

func TestANewerFormatIsNotRead(t *testing.T) {
	data, _ := seal(t, ledger.Header{Format: ledger.Format + 1}, "")
	if _, _, err := ledger.ReadHeader(data); !errors.Is(err, ledger.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func TestTheSaltHidesEqualContent(t *testing.T) {
	_, first, _ := ledger.Seal(header("a", 1, ""), struct{}{}, ledger.Salt{1})
	_, second, _ := ledger.Seal(header("a", 1, ""), struct{}{}, ledger.Salt{2})
	if first == second {
		t.Error("the hashes are equal")
	}
}

func TestALineKeepsItsRecordAndItsDamage(t *testing.T) {
	entries := sample(t)
	entries[3].Data = append(entries[3].Data, "\n\xff"...)
	for i, e := range entries {
		line := e.AppendLine(nil)
		var err error
		if entries[i], err = ledger.ParseLine(line); err != nil || bytes.Count(line, []byte("\n")) != 1 {
			t.Fatalf("%q: %v", line, err)
		}
	}
	if problems := verify(entries); len(problems) != 1 || problems[0].Seq != 4 {
		t.Errorf("got %v", problems)
	}
}
