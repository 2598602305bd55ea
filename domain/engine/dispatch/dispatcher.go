// Package dispatch runs the rules of package action: it takes each action from its
// commit to its one effect.
//
// Each register in use has a desk, through which its decisions go to the ledger in
// turn. Each unsettled action has a driver, which waits for approval, sends the call
// and finds out how it went.
package dispatch

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
)

// Tools reaches the tools that draftgate runs. ctx bounds each request.
type Tools interface {
	// Call sends an action at most once. For a compensation, undoes is the result of
	// the action that it undoes.
	Call(ctx context.Context, run policy.Run, a action.Action, undoes jsontext.Value) action.Outcome
	// Status asks what became of an action.
	Status(ctx context.Context, run policy.Run, a action.Action) action.Outcome
}

// Notifier tells people that an action needs them.
type Notifier interface {
	// Notify may be called again for a notice, with the same id.
	Notify(ctx context.Context, id string, a action.Action) error
}

// Results is what the dispatcher reads of the ledger's projection.
type Results interface {
	// Register returns an empty one for an unknown name.
	Register(workspace, name string) (*action.Register, error)
	// Action fails with CodeNotFound for an unknown id.
	Action(ref action.Ref) (action.Action, error)
	// Await returns once the record with this sequence number is projected.
	Await(ctx context.Context, seq uint64) error
}

// Observer must not block.
type Observer interface {
	// Acted gets an action whose history has just grown by a step.
	Acted(a action.Action)
}

// Config is everything that a Dispatcher needs.
type Config struct {
	*work.Crew
	Journal *journal.Journal
	Results Results
	// Sync makes the read of Results that follows see what other nodes have acknowledged.
	Sync func(context.Context) error
	// Changed is told of each generation whose actions have changed. It must not block.
	Changed func(domain.Key)
	// Node names this node in the attempts that it makes.
	Node  string
	Tools Tools
	// Notifier and Observer may be nil.
	Notifier Notifier
	Observer Observer
	Policies policy.Source
	Limits   domain.Limits
	Log      *slog.Logger
}

// Dispatcher runs the actions of one node.
type Dispatcher struct {
	Config

	mu sync.Mutex
	// A desk stays here until Results has its last record.
	desks map[deskKey]*desk
	// slots has the calls under way to each tool.
	slots map[slotKey]chan struct{}

	unsettled atomic.Int64
}

// New makes a Dispatcher. It drives an action from when it is first told of it.
func New(cfg Config) *Dispatcher {
	return &Dispatcher{Config: cfg, desks: map[deskKey]*desk{}, slots: map[slotKey]chan struct{}{}}
}

// Unsettled counts the actions that have a driver.
func (x *Dispatcher) Unsettled() int64 { return x.unsettled.Load() }

// Act carries out a command on an action, and returns the action once that is stored.
func (x *Dispatcher) Act(ctx context.Context, ref action.Ref, cmd action.Command) (action.Action, error) {
	d, err := x.desk(ref)
	if err != nil {
		return action.Action{}, err
	}
	defer d.leave()
	return work.Detached(ctx, d.spawn, func() (action.Action, error) {
		before := d.tip()
		a, err := d.do(ref.ID, cmd)
		// An answer that wrote nothing has not been held against the ledger.
		if d.tip() == before && d.reload() == nil && d.tip() != before {
			return d.do(ref.ID, cmd)
		}
		return a, err
	})
}

// Action returns an action. With a wait, it holds for up to that long until the
// action is settled or unknown.
func (x *Dispatcher) Action(ctx context.Context, ref action.Ref, wait time.Duration) (action.Action, error) {
	if err := x.Sync(ctx); err != nil {
		return action.Action{}, err
	}
	a, err := x.peek(ref)
	if err != nil || wait <= 0 || a.AtRest() {
		return a, err
	}
	d, err := x.desk(ref)
	if err != nil {
		return a, err
	}
	defer d.leave()
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		a, changed := d.watch(ref.ID)
		if a.AtRest() || work.Await(ctx, changed) != nil {
			return a, nil
		}
	}
}

// peek reads an action without opening its desk.
func (x *Dispatcher) peek(ref action.Ref) (action.Action, error) {
	x.mu.Lock()
	d := x.desks[deskOf(ref)]
	x.mu.Unlock()
	if d != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.register != nil {
			if a, ok := d.register.Actions[ref.ID]; ok {
				return a, nil
			}
			return action.Action{}, action.NotFound(ref.ID)
		}
	}
	return x.Results.Action(ref)
}

// CanCompensate refuses an action for whose tool the policy has no compensate_url.
func (x *Dispatcher) CanCompensate(ref action.Ref) error {
	a, err := x.Action(x.Intake, ref, 0)
	if err != nil {
		return err
	}
	if _, run, _ := x.runOf(a); run == nil || run.CompensateURL == "" {
		return domain.Errorf(domain.CodeConflict, "the policy %q gives the tool %q no compensate_url", a.Policy, a.Tool)
	}
	return nil
}

// Records returns the records of an action's register from the ledger itself.
func (x *Dispatcher) Records(ctx context.Context, ref action.Ref) ([]ledger.Entry, error) {
	key := deskOf(ref)
	if key.register == "" {
		return nil, nil
	}
	return x.Journal.Load(ctx, ledger.Header{Workspace: key.workspace, Register: key.register})
}
