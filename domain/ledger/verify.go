package ledger

import "fmt"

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

// Verifier checks records, given in ledger order. The zero value is ready to use.
type Verifier struct {
	// Excerpt says that the records are some chains of the ledger, not all of it.
	Excerpt bool

	Records  int
	Problems []Problem

	last  uint64
	heads map[string]link
}

type link struct {
	n    int
	hash string
}

// Add checks the next record against its seal and its chain.
func (v *Verifier) Add(e Entry) {
	v.Reach(e.Seq - 1)
	if e.Seq <= v.last {
		v.report(e.Seq, "", "it is out of order")
	}
	v.last = max(v.last, e.Seq)
	v.Records++

	header, hash, err := ReadHeader(e.Data)
	if err != nil {
		v.report(e.Seq, "", err.Error())
		return
	}
	chain := header.Chain()
	parts, _ := split(e.Data) // ReadHeader has split it already
	switch before := v.heads[chain]; {
	case digest(parts.head) != hash:
		v.report(e.Seq, chain, "its head was changed")
	case digest(parts.content) != parts.digest:
		v.report(e.Seq, chain, "its content was changed")
	case header.N != before.n+1:
		v.report(e.Seq, chain, fmt.Sprintf("it is number %d of its chain, where number %d is due", header.N, before.n+1))
	case header.Prev != before.hash:
		v.report(e.Seq, chain, "the record before it in its chain was replaced")
	}
	if v.heads == nil {
		v.heads = map[string]link{}
	}
	v.heads[chain] = link{header.N, hash}
}

// Reach says that every record up to seq has been given. The ledger has no holes,
// which is how the loss of a chain's last record shows.
func (v *Verifier) Reach(seq uint64) {
	switch {
	case v.Excerpt || seq <= v.last:
		return
	case seq == v.last+1:
		v.report(seq, "", "it is missing")
	default:
		v.report(v.last+1, "", fmt.Sprintf("it is missing, with all up to record %d", seq))
	}
	v.last = seq
}

// Chains counts the chains seen.
func (v *Verifier) Chains() int { return len(v.heads) }

func (v *Verifier) report(seq uint64, chain, what string) {
	v.Problems = append(v.Problems, Problem{seq, chain, what})
}
