package generation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Command asks for a change to a generation.
type Command interface {
	decide(State) (*Record, error)
}

// Decide returns the record that a command calls for, or nil if it changes
// nothing. Commit and End change nothing once either has won.
func Decide(s State, c Command) (*Record, error) {
	if _, opens := c.(Open); !opens && !s.Exists() {
		return nil, NotFound(s.Key)
	}
	return c.decide(s)
}

// NotFound is the error for an id that no generation has.
func NotFound(key domain.Key) error {
	return domain.Errorf(domain.CodeNotFound, "there is no generation %s", key.ID)
}

// next begins the record that follows s.
func (s State) next(t ledger.Type, at time.Time) *Record {
	h := s.Tip.Next(t, at)
	h.Workspace, h.Generation, h.PolicyVersion = s.Key.Workspace, s.Key.ID, s.PolicyVersion
	return &Record{Head: Head{Header: h}}
}

// Open begins a generation. A repeat changes nothing.
type Open struct {
	At            time.Time
	Fields        event.Open
	PolicyVersion string
	// Live attaches a connection in the same record.
	Live   bool
	Node   string
	Relay  string
	Charge Charge
}

func (c Open) decide(s State) (*Record, error) {
	if s.Exists() {
		return nil, cmp.Or(s.intact(), SameOpen(s.Key, s.Open, c.Fields))
	}
	r := s.next(ledger.Opened, c.At)
	r.Open, r.PolicyVersion, r.Live, r.Charge = c.Fields, c.PolicyVersion, c.Live, c.Charge
	r.Node, r.Relay = c.Node, c.Relay
	r.Transitions = []Transition{{State: Received, At: r.At}}
	return r, nil
}

// SameOpen refuses a second open event that differs from the first.
func SameOpen(key domain.Key, first, second event.Open) error {
	if !first.Equal(second) {
		return domain.Errorf(domain.CodeConflict, "generation %s was opened with other fields; an id is never used twice", key.ID)
	}
	return nil
}

// Attach records that a connection feeds the generation, so that after a crash
// it is known to be interrupted rather than silent.
type Attach struct {
	At   time.Time
	Node string
}

func (c Attach) decide(s State) (*Record, error) { //nolint:unparam // a Command
	if s.Live || s.Phase().Decided() {
		return nil, nil
	}
	r := s.next(ledger.Attached, c.At)
	r.Live, r.Node = true, c.Node
	return r, nil
}

// Note records matches with their text just before the decision, so that the text
// is in no record that backends consume.
type Note struct {
	At      time.Time
	Matches []Match
}

func (c Note) decide(s State) (*Record, error) { //nolint:unparam // a Command
	if len(s.Matches) > 0 || len(c.Matches) == 0 || s.Phase().Decided() {
		return nil, nil
	}
	r := s.next(ledger.Matched, c.At)
	r.Policy, r.Matches = s.Open.Policy, c.Matches
	return r, nil
}

// Progress is how far a generation has come since its last record. Deltas are
// provisional, so it reaches the ledger only with the decision.
type Progress struct {
	// Steps are the transitions to Buffered and Assembled, if they were made.
	Steps    []Transition
	LastSeq  int64
	Draft    draft.Mark
	Provider Provider
	// Matches lose their text here, and are left out if a Note has them.
	Matches []Match
	Checks  []Check
	Tokens  int64
}

// record begins a deciding record, or returns nil if s is decided.
func (p Progress) record(s State, t ledger.Type, at time.Time, last ...Transition) (*Record, error) {
	if s.Phase().Decided() {
		return nil, nil
	}
	r := s.next(t, at)
	r.LastSeq, r.Draft, r.Provider = p.LastSeq, p.Draft, p.Provider
	r.Policy, last[0].Checks = s.Open.Policy, p.Checks
	if len(s.Matches) == 0 {
		r.Matches = WithoutText(p.Matches)
	}
	if s.Charge.Key != "" {
		r.Charge = Charge{s.Charge.Key, p.Tokens}
	}
	// Events carry the time at which they were stored, which can lie before the
	// open that they waited for. History never runs backwards.
	floor := s.Last().At
	for _, step := range append(slices.Clip(p.Steps), last...) {
		if step.At.After(floor) {
			floor = step.At.UTC()
		}
		step.At = floor
		r.Transitions = append(r.Transitions, step)
	}
	if err := Walk(s.Phase(), r.Transitions); err != nil {
		return nil, err
	}
	return r, nil
}

// Commit stores a validated output as the first version of the result.
type Commit struct {
	At time.Time
	Progress
	Output Result
	Orders []Order
}

func (c Commit) decide(s State) (*Record, error) {
	r, err := c.record(s, ledger.Committed, c.At, Transition{State: Validated, At: c.At}, Transition{State: Committed, At: c.At})
	if r == nil {
		return nil, err
	}
	result := c.Output
	result.Version, result.Source, result.Digest = 1, cmp.Or(s.Open.Source, event.SourceModel), result.digest()
	r.Open, r.Version, r.Result, r.Orders = s.Open, result.Version, &result, c.Orders
	for _, order := range c.Orders {
		r.ActionIDs = append(r.ActionIDs, order.ID)
	}
	return r, nil
}

// Ending is a way to end without a result.
type Ending struct {
	Phase Phase
	domain.Fault
	// By is who cancelled.
	By By
}

// Endf makes an Ending.
func Endf(phase Phase, reason domain.Reason, format string, args ...any) *Ending {
	return &Ending{Phase: phase, Fault: domain.Fault{Reason: reason, Detail: fmt.Sprintf(format, args...)}}
}

// Fail is the Ending for a fault, or nil if there is none.
func Fail(f *domain.Fault) *Ending {
	if f == nil {
		return nil
	}
	return &Ending{Phase: Failed, Fault: *f}
}

// End closes a generation without a result.
type End struct {
	At time.Time
	Progress
	Ending Ending
}

func (c End) decide(s State) (*Record, error) {
	e := c.Ending
	if !e.Phase.Decided() || e.Phase.HasResult() {
		return nil, fmt.Errorf("%s is not an ending", e.Phase)
	}
	r, err := c.record(s, ledger.Ended, c.At, Transition{State: e.Phase, At: c.At, Reason: e.Reason, Detail: e.Detail})
	if r != nil {
		r.Violations, r.By = e.Violations, e.By
		r.setAside()
	}
	return r, err
}
