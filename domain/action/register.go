package action

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Register holds the actions of one workspace, tool and intent.
type Register struct {
	Workspace, Name string
	Tip             ledger.Tip
	Actions         map[string]Action
	// records are kept for a tombstone, after which they are folded again.
	records []Record
}

// NewRegister is a register before its first record.
func NewRegister(workspace, name string) *Register {
	return &Register{Workspace: workspace, Name: name, Actions: map[string]Action{}}
}

// Clone returns a register that can go its own way.
func (g *Register) Clone() *Register {
	clone := *g
	clone.Actions, clone.records = maps.Clone(g.Actions), slices.Clip(g.records)
	return &clone
}

// Header begins the record that comes next.
func (g *Register) Header(at time.Time) ledger.Header {
	h := g.Tip.Next(ledger.Action, at)
	h.Workspace, h.Register = g.Workspace, g.Name
	return h
}

// Apply takes a stored record.
func (g *Register) Apply(r Record) {
	if r.Type == ledger.Erased {
		g.entomb(r)
		return
	}
	g.Tip, g.records = r.Tip(r.Header), append(g.records, r)
	r = r.Quoting(func(id string) Action { return g.Actions[id] })
	for _, id := range r.Touches() {
		a := g.Actions[id]
		a.ID = id
		g.Actions[id] = Evolve(a, r)
	}
}

// Fold takes those of a chain's stored records that are new to the register.
func (g *Register) Fold(entries []ledger.Entry) error {
	for _, e := range entries {
		if e.Seq <= g.Tip.Seq {
			continue
		}
		r, err := Decode(e)
		if err != nil {
			return err
		}
		g.Apply(r)
	}
	return nil
}

// Command asks for a change to one action.
type Command interface {
	// decide returns the substance of a record, or nil. The action has no State if
	// it does not exist.
	decide(g *Register, a Action, now time.Time) (*Record, error)
}

// Every command.
var _ = []Command{
	Enter{}, Approve{}, Deny{}, Expire{}, Withdraw{}, Refuse{}, Dispatch{}, Settle{}, Reconcile{}, Resolve{}, Compensate{}, Notified{}, Doubt{}, Halt{},
}

// Decide returns the record that a command calls for, or nil if it changes nothing.
func (g *Register) Decide(id string, c Command, now time.Time) (*Record, error) {
	a, exists := g.Actions[id]
	if _, enters := c.(Enter); !exists && !enters {
		return nil, NotFound(id)
	}
	a.ID = id
	r, err := c.decide(g, a, now.UTC())
	if r == nil {
		return nil, err
	}
	version := r.PolicyVersion
	r.Header, r.Action = g.Header(now), cmp.Or(r.Action, id)
	r.PolicyVersion, r.Compensates = version, cmp.Or(r.Compensates, a.Compensates)
	if err := r.outlast(a); err != nil {
		return nil, err
	}
	// Asking for a compensation is its approval, so it opens straight at Ready.
	if opensReady := r.Digest != "" && r.State == Ready; exists && r.State != "" && !opensReady {
		if err := Machine.Walk(a.State, r.State); err != nil {
			return nil, fmt.Errorf("action %s %w", id, err)
		}
	}
	return r, nil
}

func move(to State, format string, args ...any) *Record {
	return &Record{Head: Head{State: to}, Content: Content{Detail: fmt.Sprintf(format, args...)}}
}

func (r *Record) by(by generation.By) *Record {
	r.By = by
	return r
}

func conflict(format string, args ...any) (*Record, error) {
	return nil, domain.Errorf(domain.CodeConflict, format, args...)
}
