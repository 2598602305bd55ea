package action

import (
	"cmp"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Lasting repeats in a record's head the names that the operator chose, so that an
// erased action can still be explained and reconciled.
type Lasting struct {
	Tool   string `json:"tool,omitzero"`
	Policy string `json:"policy,omitzero"`
	// ByKey is the name of the key behind a person's decision.
	ByKey string `json:"by_key,omitzero"`
}

// outlast readies a new record about a for erasure, and keeps content out of one
// about an action that is erased already.
func (r *Record) outlast(a Action) error {
	r.ByKey = r.By.Key
	switch {
	case r.Call != nil && r.Compensates != "" && a.Erased:
		return domain.Errorf(domain.CodeConflict, "action %s is erased, so there is nothing to tell the tool what to undo", a.ID)
	case r.Call != nil:
		r.Tool, r.Policy = r.Call.Tool, r.Call.Policy
	case a.Erased && r.Claimant == "":
		r.Content = Content{By: generation.By{Key: r.ByKey}}
	}
	return nil
}

// fillBare fills in a bare record's content as far as its head can.
func (r *Record) fillBare() {
	if r.By.Key = r.ByKey; r.Digest != "" {
		r.Call = &Call{Generation: r.Claimant, Tool: r.Tool, Policy: r.Policy, PolicyVersion: r.PolicyVersion, Compensates: r.Compensates}
	}
}

// Quoting returns the record with the descriptions of the actions that it warns of.
// They are not stored with it, since each must go when its own action is erased.
func (r Record) Quoting(action func(id string) Action) Record {
	if r.Call == nil || len(r.Call.Approval.Earlier) == 0 {
		return r
	}
	r.Call = new(*r.Call)
	r.Call.Approval.Earlier = slices.Clone(r.Call.Approval.Earlier)
	for i, link := range r.Call.Approval.Earlier {
		r.Call.Approval.Earlier[i].Description = action(link.ID).Description
	}
	return r
}

// replaced decodes a tombstone's bare records. An audit names any that it cannot.
func (r Record) replaced() (bare []Record) {
	for _, replaced := range r.Replaces {
		if b, err := Decode(replaced.Entry()); err == nil && b.Type == ledger.Action {
			bare = append(bare, b)
		}
	}
	return bare
}

// erased lists the actions that a tombstone changes.
func (r Record) erased() (ids []string) {
	for _, b := range r.replaced() {
		ids = append(ids, b.Action)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// entomb folds the register again, with a tombstone's bare records for the whole ones.
func (g *Register) entomb(tombstone Record) {
	bySeq := func(a, b Record) int { return cmp.Compare(a.Seq, b.Seq) }
	news := slices.DeleteFunc(tombstone.replaced(), func(r Record) bool {
		i, known := slices.BinarySearchFunc(g.records, r, bySeq)
		return known && g.records[i].Bare
	})
	if len(news) > 0 {
		records := slices.Concat(news, g.records)
		slices.SortStableFunc(records, bySeq)
		g.Actions, g.records = map[string]Action{}, nil
		for _, r := range slices.CompactFunc(records, func(a, b Record) bool { return a.Seq == b.Seq }) {
			g.Apply(r)
		}
	}
	g.Tip = tombstone.Tip(tombstone.Header)
}

// Holding lists the records that still hold content of the generations for which
// erased is true. A round of an action, and any compensation of it, belongs to the
// generation that opened it. One that only joined has nothing here but its claim.
func (g *Register) Holding(erased func(generation string) bool) (seqs []uint64) {
	owners := map[string]string{}
	for _, r := range g.records {
		if r.Digest != "" {
			owners[r.Action] = cmp.Or(r.Claimant, owners[r.Compensates])
		}
		if !r.Bare && erased(cmp.Or(r.Claimant, owners[r.Action])) {
			seqs = append(seqs, r.Seq)
		}
	}
	return seqs
}

// Owner is the generation that opened the action's latest round.
func (a Action) Owner() string {
	if i := slices.IndexFunc(a.Claims, func(c Claim) bool { return c.Round == a.Round }); i >= 0 {
		return a.Claims[i].Generation
	}
	return a.Generation
}

// Halt makes sure that an action whose content is about to go is never sent again.
type Halt struct {
	// Digest is that of the round to stop.
	Digest string
	By     generation.By
}

func (c Halt) decide(g *Register, a Action, now time.Time) (*Record, error) {
	if a.Digest != c.Digest {
		return nil, nil
	}
	a.Claims = []Claim{{Round: a.Round}} // a compensation has none
	return Withdraw{Why: "erased", By: c.By}.decide(g, a, now)
}
