package ledger

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
)

// Problem is one thing wrong with the ledger.
type Problem struct {
	Seq uint64 `json:"seq"`
	// Chain is empty if the record is missing or cannot be read.
	Chain string `json:"chain,omitzero"`
	What  string `json:"problem"`
}

func (p Problem) String() string {
	if p.Chain == "" {
		return fmt.Sprintf("record %d: %s", p.Seq, p.What)
	}
	return fmt.Sprintf("record %d (%s): %s", p.Seq, p.Chain, p.What)
}

// Verifier checks records, given in ledger order and with bare ones in the places of
// those that are erased (see Mend). The zero value is ready to use.
type Verifier struct {
	// Excerpt says that the records are some chains of the ledger, not all of it, and
	// Selection that of a register there may be only a part.
	Excerpt, Selection bool

	// Erased counts those of the Records that are bare.
	Records, Erased int
	Problems        []Problem

	last  uint64
	heads map[string]link
	// seen lets a tombstone be held against the records that it names.
	seen []sighting
	// owed has the chain of each bare record that no tombstone has named yet.
	owed map[uint64]string
}

type link struct {
	n    int
	hash string
}

type sighting struct {
	seq  uint64
	hash [sha256.Size]byte
}

// Add checks the next record against its seal and its chain.
func (v *Verifier) Add(e Entry) {
	v.reach(e.Seq - 1)
	if e.Seq <= v.last {
		v.Report(e.Seq, "", "it is out of order")
	}
	v.last = max(v.last, e.Seq)
	v.Records++

	header, hash, err := ReadHeader(e.Data)
	if err != nil {
		v.Report(e.Seq, "", err.Error())
		return
	}
	if v.heads == nil {
		v.heads, v.owed = map[string]link{}, map[uint64]string{}
	}
	chain := header.Chain()
	parts, _ := split(e.Data) // ReadHeader has split it already
	switch before := v.heads[chain]; {
	case digest(parts.head) != hash:
		v.Report(e.Seq, chain, "its head was changed")
	case (!parts.bare() || !header.Type.erasable()) && digest(parts.content) != parts.digest:
		v.Report(e.Seq, chain, "its content was changed")
	case v.Selection && header.Register != "" && header.N > before.n+1:
	case header.N != before.n+1:
		v.Report(e.Seq, chain, fmt.Sprintf("it is number %d of its chain, where number %d is due", header.N, before.n+1))
	case header.Prev != before.hash:
		v.Report(e.Seq, chain, "the record before it in its chain was replaced")
	}
	v.heads[chain] = link{header.N, hash}
	if e.Seq == v.last {
		v.seen = append(v.seen, sighting{e.Seq, sha256.Sum256([]byte(hash))})
	}
	if parts.bare() {
		v.Erased++
		v.owed[e.Seq] = chain
	} else if header.Type == Erased {
		v.checkTombstone(e, header)
	}
}

// checkTombstone makes sure that a tombstone takes content away and does nothing
// else. Readers fold its heads, so a forged one would rewrite history.
func (v *Verifier) checkTombstone(e Entry, tombstone Header) {
	chain := tombstone.Chain()
	replaces, err := e.Replaces()
	if err != nil {
		v.Report(e.Seq, chain, "it is a tombstone that cannot be read")
	}
	for _, r := range replaces {
		h, hash, _ := ReadHeader(r.Head) // without them, what follows fails
		i, seen := slices.BinarySearchFunc(v.seen, r.Seq, func(s sighting, seq uint64) int { return cmp.Compare(s.seq, seq) })
		switch {
		case !r.Entry().Bare() || !r.Entry().Intact() || !h.Type.erasable() || h.Chain() != chain || r.Seq >= e.Seq,
			seen && v.seen[i].hash != sha256.Sum256([]byte(hash)),
			!seen && (!v.Selection || h.Register == ""):
			v.Report(e.Seq, chain, fmt.Sprintf("it is a tombstone that does not hold the head of record %d", r.Seq))
		default:
			delete(v.owed, r.Seq)
		}
	}
}

// Reach says that every record up to seq has been given, and that no more follow. The
// ledger has no holes, which is how the loss of a chain's last record shows.
func (v *Verifier) Reach(seq uint64) {
	v.reach(seq)
	for _, bare := range slices.Sorted(maps.Keys(v.owed)) {
		v.Report(bare, v.owed[bare], "its content is gone, and no tombstone accounts for that")
	}
	clear(v.owed)
}

// Lose takes the place of a record that could not be given.
func (v *Verifier) Lose(seq uint64) {
	if v.reach(seq); v.Excerpt {
		v.Report(seq, "", "it is missing or damaged, and may belong here")
	}
}

func (v *Verifier) reach(seq uint64) {
	switch {
	case v.Excerpt || seq <= v.last:
		return
	case seq == v.last+1:
		v.Report(seq, "", "it is missing")
	default:
		v.Report(v.last+1, "", fmt.Sprintf("it is missing, with all up to record %d", seq))
	}
	v.last = seq
}

// Chains counts the chains seen.
func (v *Verifier) Chains() int { return len(v.heads) }

// Report adds a problem.
func (v *Verifier) Report(seq uint64, chain, what string) {
	v.Problems = append(v.Problems, Problem{seq, chain, what})
}
