package ledger

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Tombstone is the content of an Erased record, beside who asked for it.
type Tombstone struct {
	Replaces []Replaced `json:"replaces,omitempty"`
}

// Replaced is what stays of an erased record: its place, and its bytes up to the end
// of its seal. That is a record too, a bare one, with the hash of the whole.
type Replaced struct {
	Seq  uint64         `json:"seq"`
	Head jsontext.Value `json:"head"`
}

// Entry is the bare record.
func (r Replaced) Entry() Entry { return Entry{Seq: r.Seq, Data: r.Head} }

// Strip takes a record's content away.
func (e Entry) Strip() (Replaced, error) {
	parts, err := split(e.Data)
	head := e.Data[:len(e.Data)-len(parts.content)]
	return Replaced{Seq: e.Seq, Head: append(bytes.Clone(head), '}')}, err
}

// Bare reports whether a record has been stripped. Any other has at least a salt.
func (e Entry) Bare() bool {
	if !bytes.HasSuffix(e.Data[:max(len(e.Data)-hashLen-len(`"}`), 0)], []byte(hashKey)) {
		return false // which spares most records the search for their seal
	}
	parts, err := split(e.Data)
	return err == nil && parts.bare()
}

// Hash is the one that a record claims to have, or empty if it has no seal.
func (e Entry) Hash() string {
	parts, _ := split(e.Data)
	return parts.hash
}

// Intact reports whether a record's head is the one that was sealed.
func (e Entry) Intact() bool {
	parts, err := split(e.Data)
	return err == nil && digest(parts.head) == parts.hash
}

// erasable reports whether a tombstone may replace records of this type.
func (t Type) erasable() bool {
	return slices.Contains([]Type{Opened, Attached, Matched, Screened, Committed, Ended, Retracted, Action}, t)
}

func (h halves) bare() bool { return string(h.content) == "}" }

// Replaces returns what a tombstone stands in for, and nothing for any other record.
func (e Entry) Replaces() ([]Replaced, error) {
	if TypeOf(e.Data) != Erased {
		return nil, nil
	}
	var r struct {
		Header
		Tombstone
	}
	err := e.Decode(&r, &r.Header)
	return r.Replaces, err
}

// Mend puts the bare records that tombstones hold in their places, whether or not
// the whole ones are still there. A tombstone that cannot be read mends nothing.
func Mend(entries []Entry) []Entry {
	var bare []Entry
	for _, e := range entries {
		replaced, _ := e.Replaces()
		for _, r := range replaced {
			bare = append(bare, r.Entry())
		}
	}
	if bare == nil {
		return entries
	}
	all := slices.Concat(bare, entries)
	slices.SortStableFunc(all, func(a, b Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return slices.CompactFunc(all, func(a, b Entry) bool { return a.Seq == b.Seq })
}

// Sweep is the content of a Swept record.
type Sweep struct {
	// Tombstones are the sequence numbers of generations' tombstones, or of Slated records.
	Tombstones []uint64 `json:"tombstones"`
}
