package simulator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/scenarios/memory"
)

// node is a machine, on which one process runs after another.
type node struct {
	w       *world
	name    string
	inbox   *memory.Inbox
	serving atomic.Pointer[process]
}

// process is one life of an engine, and the ports through which it acts. Once it has
// crashed they let nothing through.
type process struct {
	*node
	id     string
	engine *engine.Engine
	policy *policy.Policy
	alive  context.Context
	kill   context.CancelFunc
	// projection is set in a cluster.
	projection *hearing
	// cutOff is until when it cannot renew its lease. The world's mu guards it.
	cutOff time.Time

	mu      sync.Mutex
	retries map[string]retry
}

// errCrashed is permanent so that the goroutines of a dead process unwind.
var errCrashed = backoff.Permanent(errors.New("the process has crashed"))

// supervise starts the node again whenever it is down.
func (n *node) supervise(stop <-chan struct{}) {
	for {
		d := n.w.dice(n.name)
		n.live(d, stop)
		select {
		case <-time.After(d.pause()):
		case <-stop:
			return
		}
	}
}

func (n *node) live(d dice, stop <-chan struct{}) {
	w := n.w
	p := &process{node: n, id: fmt.Sprintf("%015d-%s", time.Since(w.began), n.name), policy: lenient(), retries: map[string]retry{}}
	if time.Since(w.began) >= w.tightAt {
		p.policy = strict()
		w.note(n.name, "policy tightened", "")
	}
	p.alive, p.kill = context.WithCancel(context.Background())
	defer p.kill()
	results := &memory.Results{Ledger: &w.ledger}
	ports := engine.Config{
		Ledger: p, Tools: p, Notifier: p, Inbox: n.inbox, Results: results, Drafts: unwatched{},
		Policies: policy.NewSet(p.policy), Limits: domain.DefaultLimits(), Log: slog.New(slog.DiscardHandler),
	}
	if w.layout == cluster {
		p.projection = &hearing{Results: results, alive: p.alive}
		p.projection.heard.Rise(uint64(len(w.ledger.Entries())))
		ports.Cluster, ports.Results = p, p.projection
	}
	if w.Tamper != nil {
		w.Tamper(&ports, func() { p.crash("on purpose") })
	}
	var err error
	if p.engine, err = engine.Start(p.alive, ports); err != nil {
		w.note(n.name, "start failed", err.Error())
		return
	}
	w.note(n.name, "started", "")
	n.serving.Store(p)
	p.weather(d, results, stop)
	n.serving.Store(nil)
	grace, cancel := context.WithTimeout(p.alive, d.pause())
	defer cancel()
	p.engine.Close(grace)
}

// weather makes the projection lag, and returns when the process is to end.
func (p *process) weather(d dice, results *memory.Results, stop <-chan struct{}) {
	defer results.CatchUp()
	w := p.w
	for time.Since(w.began) < storm && sleep(p.alive, d.upTo(4*time.Second)) {
		switch {
		case w.strikes(d, 2*w.crashes):
			p.crash("at rest")
		case w.strikes(d, w.crashes):
			w.note(p.name, "graceful stop", "")
			return
		case w.layout == cluster && w.strikes(d, w.ledgerFaults):
			w.note(p.name, "lease cut off", "")
			w.mu.Lock()
			p.cutOff = time.Now().Add(d.upTo(3 * engine.LeaseFor))
			w.mu.Unlock()
		case w.strikes(d, 2*w.ledgerFaults):
			w.note(p.name, "projection lags", "")
			results.Lag()
			sleep(p.alive, d.pause())
			results.CatchUp()
		}
	}
	select {
	case <-p.alive.Done():
	case <-stop:
	}
}

func (p *process) crash(when string) {
	if p.alive.Err() == nil {
		p.kill()
		p.w.note(p.name, "crash "+when, "")
	}
}

// survives is a step at which the process may crash.
func (p *process) survives(d dice, when string) bool {
	w := p.w
	w.mu.Lock()
	w.report.Steps++
	chosen := w.report.Steps == w.CrashAt
	w.mu.Unlock()
	if w.strikes(d, w.crashes) || chosen {
		p.crash(when)
	}
	return p.alive.Err() == nil
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// tools has each mix of idempotent and status_url.
var tools = []string{"plain", "status", "idempotent", "idempotent_status"}

// The strict policy refuses what the lenient one let people approve, and waits less.
var (
	lenient = sync.OnceValue(func() *policy.Policy { return payments(1000, 3*time.Second) })
	strict  = sync.OnceValue(func() *policy.Policy { return payments(300, time.Second/2) })
)

func payments(limit int, timeout time.Duration) *policy.Policy {
	spec := policy.Spec{MaskSecrets: new(false), Tools: map[string]policy.Tool{}}
	for i, name := range tools {
		run := &policy.Run{
			Endpoint: policy.Endpoint{URL: "https://bank.example/pay", Secret: policy.Secret{SecretEnv: "BANK_SECRET"}},
			Timeout:  domain.Duration(timeout), Idempotent: i >= 2, CompensateURL: "https://bank.example/refund", Concurrency: 2,
		}
		if i%2 == 1 {
			run.StatusURL = "https://bank.example/pay/{key}"
		}
		spec.Tools[name] = policy.Tool{
			Run: run, Checks: []policy.Check{{Expr: fmt.Sprint("args.amount <= ", limit)}}, Approval: "args.amount > 100",
			ApprovalTimeout: domain.Duration([]time.Duration{4 * time.Second, time.Hour}[i%3%2]),
		}
	}
	p, err := policy.Compile(policy.Default, spec)
	if err != nil {
		panic(err)
	}
	return p
}

// unwatched shows drafts to nobody.
type unwatched struct{}

func (u unwatched) Begin(domain.Key, draft.Draft) engine.Stage   { return u }
func (unwatched) Show(draft.Draft, draft.Status)                 {}
func (unwatched) Flush() int                                     { return 0 }
func (unwatched) Leave()                                         {}
func (unwatched) End(context.Context, draft.Draft, draft.Status) {}
func (unwatched) Recall(context.Context, generation.State) (draft.Draft, error) {
	return draft.Draft{}, nil
}
