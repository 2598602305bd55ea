// Package engine runs the rules of a generation against the interfaces in ports.go.
//
// Each open generation has a runner, fed either from the Inbox or, through a
// Feed, by a live connection. The runner orders and assembles deltas in memory
// and shows the draft on a Stage. Only its decisions go to the Ledger, and nobody
// is told of one before it is stored.
//
// A commit may order actions, which package dispatch takes from there.
//
// In a Cluster the oldest node folds the inbox, and a live generation runs where its
// connection is. Every other node gets at a runner by asking its node a Question,
// which a node on its own puts to itself.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine/admission"
	"github.com/draftgate/draftgate/domain/engine/dispatch"
	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/engine/restore"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
)

// Config is everything that an Engine needs.
type Config struct {
	Ledger  journal.Ledger
	Inbox   Inbox
	Results Results
	Drafts  Drafts
	// Checker is needed only if a policy has a rule that calls out.
	Checker Checker
	// Tools is needed only if a tool has run, and Notifier only if someone listens.
	Tools    dispatch.Tools
	Notifier dispatch.Notifier
	// Cluster is nil for a node on its own.
	Cluster Cluster
	// Lag, if set, says how long the node's input waits for a processor.
	Lag func() time.Duration
	// Observer may be nil.
	Observer Observer
	// Policies must give out no policy before journal.StorePolicy has had it, apart from
	// those that it has at the start.
	Policies policy.Source
	Limits   domain.Limits
	Log      *slog.Logger
}

// Engine runs the generations of one node.
type Engine struct {
	cfg Config

	// These are the parts that it shares with those who build on it.
	Crew    *work.Crew
	Journal *journal.Journal
	Actions *dispatch.Dispatcher
	Bodies  admission.Bodies
	// Restores says where backups were restored, and interrupted what that cut short.
	Restores    ledger.Restores
	interrupted action.Interrupted

	// A runner stays here until Results has its decision, so between the two
	// every generation is known without asking the ledger.
	mu      sync.Mutex
	runners map[domain.Key]*runner
	// attending has the generations whose viewers follow actions.
	attending map[domain.Key]chan struct{}
	// awaited has the generations for whose decision someone waits.
	awaited map[domain.Key]chan struct{}

	// leading says that this node folds the inbox, and has caught up.
	leading   atomic.Bool
	stepDowns atomic.Int64
	roster    atomic.Pointer[roster]
	leases    sync.WaitGroup
	folded    work.Watermark
	// The fold's opens are counted so that it cannot run away from the disk.
	foldOpensBegun, foldOpensEnded atomic.Uint64
	foldOpened                     work.Watermark
	// The fold has a backlog while it is before foldDue.
	foldDue atomic.Uint64
	// inboxSize is 0 on a node that does not lead.
	inboxSize atomic.Int64
	door      admission.Door
	draining  atomic.Bool

	undecided, duplicates, late atomic.Int64
}

// Start takes up the generations that were open at the last stop, and returns
// once the inbox has been folded again. Results must be up to date.
func Start(ctx context.Context, cfg Config) (*Engine, error) {
	e := &Engine{
		cfg: cfg, Crew: work.NewCrew(ctx), Bodies: admission.Bodies{Limits: cfg.Limits},
		runners: map[domain.Key]*runner{}, attending: map[domain.Key]chan struct{}{}, awaited: map[domain.Key]chan struct{}{},
	}
	e.door.Load = e.load
	e.Journal = journal.New(e.Crew.Life, cfg.Ledger, cfg.Log)
	e.Actions = dispatch.New(dispatch.Config{
		Crew: e.Crew, Journal: e.Journal, Results: cfg.Results, Sync: e.sync, Changed: e.poke, Node: e.node(),
		Tools: cfg.Tools, Notifier: cfg.Notifier, Observer: cfg.Observer, Policies: cfg.Policies, Limits: cfg.Limits, Log: cfg.Log,
	})
	stop := context.AfterFunc(ctx, e.Crew.Kill)
	if err := e.start(ctx); !stop() || err != nil {
		err = cmp.Or(ctx.Err(), err)
		e.Crew.Kill()
		e.Close(ctx)
		return nil, err
	}
	return e, nil
}

func (e *Engine) start(ctx context.Context) (err error) {
	if e.Restores, e.interrupted, err = restore.Recall(ctx, e.Journal); err != nil {
		return fmt.Errorf("reading where backups were restored: %w", err)
	}
	for _, p := range e.cfg.Policies.All() {
		if err := journal.StorePolicy(ctx, e.Journal, p); err != nil {
			return fmt.Errorf("storing the policy %s: %w", p.Name, err)
		}
	}
	if e.cfg.Cluster == nil {
		if _, err := e.lead(ctx); err != nil {
			return fmt.Errorf("taking up what was open at the last stop: %w", err)
		}
	} else {
		e.roster.Store(&roster{nodes: []string{e.node()}})
		if err := cmp.Or(e.cfg.Cluster.Join(e), e.beat(ctx)); err != nil {
			return fmt.Errorf("joining the other nodes: %w", err)
		}
		e.leases.Go(e.keepLease)
		e.Crew.Loop(e.watchRoster)
	}
	e.Crew.Loop(e.sweep)
	e.Crew.Loop(e.watchBacklog)
	e.Crew.Loop(e.measureInbox)
	e.Crew.Loop(e.trimInbox)
	return nil
}

// Close ends live generations as interrupted, and waits until the decisions
// under way are stored or ctx ends. Generations fed from the inbox stay open,
// and continue after the next Start.
func (e *Engine) Close(ctx context.Context) {
	defer context.AfterFunc(ctx, e.Crew.Kill)()
	e.Crew.StopIntake()
	for _, r := range e.all() {
		r.interruptIfLive()
	}
	e.Crew.Finish()
	e.leases.Wait()
	if e.cfg.Cluster != nil {
		e.cfg.Cluster.Leave(ctx)
	}
}

// Ready returns nil if new generations are welcome, or else why not.
func (e *Engine) Ready() error {
	switch {
	case e.Crew.Intake.Err() != nil || e.draining.Load():
		return domain.Errorf(domain.CodeUnavailable, "the server is shutting down")
	case e.cfg.Cluster != nil && time.Since(e.roster.Load().at) > LeaseFor:
		return domain.Errorf(domain.CodeUnavailable, "the NATS cluster cannot be reached, or has no quorum")
	case e.Journal.Troubled():
		return domain.Errorf(domain.CodeUnavailable, "the ledger cannot be written; the server's log has the cause")
	case e.undecided.Load() >= int64(e.cfg.Limits.OpenGenerations):
		return domain.Errorf(domain.CodeOverloaded, "%s", e.tooMany())
	}
	return nil
}

func (e *Engine) tooMany() string {
	return fmt.Sprintf("%d generations are open already (limits.open_generations)", e.cfg.Limits.OpenGenerations)
}

// Stats counts what the ledger does not show.
type Stats struct {
	// Open is the number of undecided generations.
	Open int64
	// Duplicates and Late count dropped events: repeats, and those after a decision.
	Duplicates, Late int64
}

// Stats returns the counts since the start.
func (e *Engine) Stats() Stats {
	return Stats{Open: e.undecided.Load(), Duplicates: e.duplicates.Load(), Late: e.late.Load()}
}

// Runs reports whether a generation's runner is still in memory.
func (e *Engine) Runs(key domain.Key) bool { return e.find(key) != nil }

func (e *Engine) find(key domain.Key) *runner {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.runners[key]
}

// claim returns a key's runner, making one for a new generation. It returns nil
// if the generation was decided and has left memory. A new one needs admit's leave.
func (e *Engine) claim(key domain.Key, admit func() error) (r *runner, made bool, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if r = e.runners[key]; r != nil {
		return r, false, nil
	}
	if known, err := e.cfg.Results.Has(key); known || err != nil {
		return nil, false, err
	}
	if err := admit(); err != nil {
		return nil, false, err
	}
	r = e.newRunner(generation.State{Key: key}, draft.Draft{})
	e.runners[key] = r
	return r, true, nil
}

// forget takes a runner out of memory, once Results has the record seq.
func (r *runner) forget(seq uint64) {
	e := r.e
	if seq > 0 && e.cfg.Results.Await(e.Crew.Intake, seq) != nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.runners[r.key] == r {
		delete(e.runners, r.key)
	}
}

func (e *Engine) all() []*runner {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.runners))
}
