package generation

import (
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Erasure says when a generation's content was erased, and who asked. No key did
// if it was too old.
type Erasure struct {
	At time.Time `json:"at"`
	By
}

// maxReplaced keeps a tombstone well below the size of the largest record.
const maxReplaced = 1000

// Entomb returns the next tombstone for a chain of any kind, given mended, or nil if
// none of the records that doomed picks has content left.
func Entomb(chain []ledger.Entry, doomed func(seq uint64) bool, at time.Time, by By) (*Record, error) {
	r := &Record{Content: Content{By: by}}
	for _, e := range chain {
		if len(r.Replaces) < maxReplaced && doomed(e.Seq) && !e.Bare() && ledger.TypeOf(e.Data) != ledger.Erased {
			replaced, err := e.Strip()
			if err != nil {
				return nil, err
			}
			r.Replaces = append(r.Replaces, replaced)
		}
	}
	if r.Replaces == nil {
		return nil, nil
	}
	last, hash, err := ledger.ReadHeader(chain[len(chain)-1].Data)
	if err != nil {
		return nil, err
	}
	r.Header = ledger.Tip{N: last.N, Hash: hash}.Next(ledger.Erased, at)
	r.Workspace, r.Generation, r.Register = last.Workspace, last.Generation, last.Register
	return r, nil
}

// intact refuses to add content to a generation that is erased.
func (s State) intact() error {
	if s.Erased != nil {
		return domain.Errorf(domain.CodeConflict, "generation %s is erased", s.Key.ID)
	}
	return nil
}

// setAside moves the words of an ending out of the head, where they could never be
// erased: a detail can name a tool or an item, and a reason can be a producer's own.
func (r *Record) setAside() {
	last := &r.Transitions[len(r.Transitions)-1]
	if r.Detail, last.Detail = last.Detail, ""; !ownReason(last.Reason) {
		r.Reason, last.Reason = string(last.Reason), ""
	}
}

// steps returns the record's transitions as they were before setAside.
func (r Record) steps() []Transition {
	if r.Type != ledger.Ended || len(r.Transitions) == 0 {
		return r.Transitions
	}
	steps := slices.Clone(r.Transitions)
	last := &steps[len(steps)-1]
	if last.Detail = r.Detail; r.Reason != "" {
		last.Reason = domain.Reason(r.Reason)
	}
	return steps
}

func ownReason(reason domain.Reason) bool {
	for _, own := range Reasons {
		if slices.Contains(own, reason) {
			return true
		}
	}
	return false
}

// orders returns the record's orders, of which a bare one has only the ids.
func (r Record) orders() (orders []Order) {
	if !r.Bare {
		return r.Orders
	}
	for _, id := range r.ActionIDs {
		orders = append(orders, Order{ID: id})
	}
	return orders
}
