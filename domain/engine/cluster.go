package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Cluster joins the nodes that share one ledger. It gives liveness and never safety:
// if two nodes both believe that they lead, the ledger still picks one decision.
type Cluster interface {
	// Node is this node's name. Names sort by the time of their start.
	Node() string
	// Join has e Answer the other nodes, and Hear of every record from now on.
	Join(e *Engine) error
	// Beat renews this node's lease, and returns the nodes whose leases hold, oldest
	// first, but with those that are unfit to lead at the end.
	Beat(ctx context.Context) ([]string, error)
	// Leave gives up the lease.
	Leave(ctx context.Context)
	// Ask has another node's engine Answer.
	Ask(ctx context.Context, node string, q Question) (Answer, error)
}

// A lease is renewed every BeatEvery, and lasts LeaseFor.
const (
	BeatEvery = time.Second
	LeaseFor  = 4 * time.Second
)

// node is empty for an engine on its own.
func (e *Engine) node() string {
	if e.cfg.Cluster == nil {
		return ""
	}
	return e.cfg.Cluster.Node()
}

// roster is what a node last knew of the cluster. The first node leads.
type roster struct {
	nodes []string
	// at is when the lease was last renewed, and since when it has held without a break.
	at, since time.Time
}

// heldSince reports whether the lease of that time has never run out. Otherwise another
// node may have led meanwhile, and have begun generations of which this one knows nothing.
func (e *Engine) heldSince(since time.Time) bool {
	r := e.roster.Load()
	return r == nil || r.since.Equal(since) && time.Since(r.at) < LeaseFor
}

func (e *Engine) alive(node string) bool {
	r := e.roster.Load()
	return r != nil && node != "" && slices.Contains(r.nodes, node)
}

func (e *Engine) beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, LeaseFor/2)
	defer cancel()
	asked := time.Now()
	nodes, err := e.cfg.Cluster.Beat(ctx)
	if err == nil {
		if !slices.Contains(nodes, e.node()) {
			nodes = slices.Sorted(slices.Values(append(nodes, e.node())))
		}
		since := e.roster.Load().since
		if !e.heldSince(since) {
			since = asked
		}
		e.roster.Store(&roster{nodes, asked, since})
	}
	return err
}

// keepLease beats until the engine has finished its work, for so long may it still
// be decided here.
func (e *Engine) keepLease() {
	tick := time.NewTicker(BeatEvery)
	defer tick.Stop()
	for failing := false; ; {
		select {
		case <-tick.C:
			since := e.roster.Load().since
			err := e.beat(e.Crew.Life)
			late := err != nil || !e.heldSince(since)
			if late && !failing && e.Crew.Life.Err() == nil {
				e.cfg.Log.Warn("this node's lease was not renewed in time", "error", err)
			}
			failing = late
		case <-e.Crew.Life.Done():
			return
		}
	}
}

// Leads reports whether this node folds the inbox, and has caught up.
func (e *Engine) Leads() bool { return e.leading.Load() }

// A term is one stretch of leading.
type term struct {
	end  context.CancelFunc
	over <-chan struct{}
	// lease is the roster's since.
	lease time.Time
}

// watchRoster leads whenever this node is the first, and then takes over what dead
// nodes have left.
func (e *Engine) watchRoster() {
	var current *term
	var known []string
	var steadySince, reapAgain time.Time
	last := time.Now()
	for first := true; first || e.Crew.Pause(BeatEvery/4); first = false {
		r := e.roster.Load()
		if current != nil && (r.nodes[0] != e.node() || work.Closed(current.over) || !e.heldSince(current.lease)) {
			e.stepDown(current)
			current = nil
		}
		if r.at.Sub(last) > 2*BeatEvery {
			steadySince = r.at
		}
		// After an outage of NATS every lease has run out. Let the others renew theirs
		// before anyone is taken for dead.
		if last = r.at; time.Since(r.at) > 2*BeatEvery || r.at.Sub(steadySince) < 2*BeatEvery {
			continue
		}
		lost := slices.ContainsFunc(known, func(node string) bool { return !e.alive(node) })
		var err error
		switch known = r.nodes; {
		case r.nodes[0] != e.node():
		case current == nil:
			e.cfg.Log.Info("this node now folds the inbox", "node", e.node())
			current, err = e.lead(e.Crew.Intake)
			reapAgain = time.Now().Add(work.WriteWait)
		case lost:
			err = e.resume(e.Crew.Intake)
			reapAgain = time.Now().Add(work.WriteWait) // a dead node's last write may land late
		case !reapAgain.IsZero() && time.Now().After(reapAgain):
			reapAgain, err = time.Time{}, e.resume(e.Crew.Intake)
		}
		if err != nil && e.Crew.Intake.Err() == nil {
			e.cfg.Log.Warn("taking over failed, and will be tried again", "error", err)
			reapAgain = time.Now()
		}
	}
}

// lead takes up the open generations that no living node holds, and returns once the
// inbox has been folded again.
func (e *Engine) lead(ctx context.Context) (*term, error) {
	leading, end := context.WithCancel(e.Crew.Intake)
	over := make(chan struct{})
	t := &term{end: end, over: over}
	if r := e.roster.Load(); r != nil {
		t.lease = r.since
	}
	fold := func(m Message) {
		if e.heldSince(t.lease) {
			e.fold(m)
		} else {
			end()
		}
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer context.AfterFunc(leading, func() { fail(nil) })()
	err := e.resume(ctx)
	if err == nil {
		err = e.cfg.Inbox.Shelved(ctx, fold)
	}
	if err != nil {
		close(over)
	} else {
		e.Crew.Loop(func() {
			defer close(over)
			if err := e.cfg.Inbox.Follow(leading, fold); err != nil {
				e.cfg.Log.Error("the inbox cannot be read", "error", err)
				fail(err)
			}
		})
		err = e.catchUp(ctx)
	}
	if err != nil {
		e.stepDown(t)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	e.leading.Store(true)
	return t, nil
}

// stepDown leaves the inbox and its generations to another node.
func (e *Engine) stepDown(t *term) {
	e.leading.Store(false)
	e.stepDowns.Add(1)
	t.end()
	<-t.over
	for _, r := range e.all() {
		r.mu.Lock()
		ownFeed := r.live && !r.lent
		r.mu.Unlock()
		if !ownFeed {
			r.leave(0)
		}
	}
	e.folded.Reset()
}

// errMoved ends the waits on a runner whose generation another node has taken up.
var errMoved = domain.Errorf(domain.CodeUnavailable, "the generation has moved to another node; it is safe to ask again")

// leave drops the runner unless its decision is under way, and forgets it once the
// record that made it leave is projected. It takes mu.
func (r *runner) leave(seq uint64) {
	r.mu.Lock()
	deciding := r.concluded
	r.freeze()
	r.mu.Unlock()
	if !deciding {
		r.drop(errMoved, seq)
	}
}

// Hear takes a record that any node may have written. In a cluster it must be called
// with each one before Results.Sync covers it.
func (e *Engine) Hear(h ledger.Header, entry ledger.Entry) {
	if h.Register != "" {
		e.Actions.Hear(h, entry)
		return
	}
	decides := h.Type == ledger.Committed || h.Type == ledger.Ended
	if r := e.find(h.Key()); r != nil {
		r.mu.Lock()
		moved := decides || h.Type == ledger.Attached && (r.lent || !r.live)
		r.mu.Unlock()
		if moved {
			r.leave(entry.Seq)
		}
	}
	if decides {
		e.announce(h.Key())
	}
}

// sync makes the read that follows see what other nodes have acknowledged.
func (e *Engine) sync(ctx context.Context) error {
	if e.cfg.Cluster == nil {
		return nil
	}
	err := e.cfg.Results.Sync(ctx)
	if err != nil && ctx.Err() == nil && !domain.Is(err, domain.CodeUnavailable) {
		return errors.Join(domain.Errorf(domain.CodeUnavailable, "this node cannot follow the ledger at the moment; it is safe to ask again"), err)
	}
	return err
}
