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

var _ = []Command{
	Enter{}, Approve{}, Deny{}, Expire{}, Withdraw{}, Refuse{}, Dispatch{}, Settle{}, Reconcile{}, Resolve{}, Compensate{}, Notified{}, Doubt{},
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

// Enter takes in one order of a committed generation. Whoever touches an action
// enters it first, and a repeat changes nothing.
type Enter struct {
	Generation generation.State
	Order      generation.Order
}

func (c Enter) decide(g *Register, a Action, now time.Time) (*Record, error) {
	s := c.Generation
	if _, ok := a.Claim(s.Key.ID); ok || s.Erased != nil { // its orders were entered first
		return nil, nil
	}
	ordered := s.Original.ToolCalls[c.Order.Call]
	r := &Record{Head: Head{Claimant: s.Key.ID}, Content: Content{CallID: ordered.CallID}}
	if a.State != "" && !a.State.Void() {
		return r, nil
	}
	r.Call = &Call{
		Generation: s.Key.ID, CallID: ordered.CallID, Tool: ordered.Name, Arguments: ordered.Arguments,
		Description: c.Order.Description, Policy: s.Open.Policy, PolicyVersion: s.PolicyVersion,
		Operation: s.Open.Operation, Principal: s.Open.Principal, Session: s.Open.Session, Metadata: s.Open.Metadata,
		Traceparent: s.Open.Traceparent,
	}
	r.State, r.PolicyVersion, r.Digest = Ready, s.PolicyVersion, digest(a.ID, r.Call, a.Round+1)
	reason := c.Order.Approval
	if a.State != "" {
		reason = Reopened
	} else if g.usedByAnother(s.Key.ID) && reason != RepeatedCall {
		reason = IntentUsed
	}
	if reason != "" {
		r.State, r.Detail = AwaitingApproval, explanations[reason]
		r.Call.Approval = Approval{Reason: reason, Detail: r.Detail, ExpiresAt: now.Add(time.Duration(c.Order.ApprovalTimeout))}
		if reason != ByPolicy && reason != NoIntent {
			r.Call.Approval.Earlier = g.latest()
		}
	}
	return r, nil
}

func (g *Register) usedByAnother(generation string) bool {
	for _, a := range g.Actions {
		if slices.ContainsFunc(a.Claims, func(c Claim) bool { return c.Generation != generation }) {
			return true
		}
	}
	return false
}

const maxEarlier = 5

// latest lists the register's newest actions, for an approver to compare with.
func (g *Register) latest() (links []Link) {
	newest := slices.SortedFunc(maps.Keys(g.Actions), func(x, y string) int {
		return cmp.Or(g.Actions[y].CreatedAt.Compare(g.Actions[x].CreatedAt), cmp.Compare(x, y))
	})
	for _, id := range newest {
		if a := g.Actions[id]; a.Compensates == "" && len(links) < maxEarlier {
			links = append(links, Link{ID: a.ID, State: a.State, Generation: a.Generation})
		}
	}
	return links
}
