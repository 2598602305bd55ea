package simulator

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/scenarios/memory"
)

// latency is that of a step which goes well.
const latency = 4 * time.Millisecond

// Append implements journal.Ledger.
func (p *process) Append(ctx context.Context, h ledger.Header, data []byte, after uint64) (seq uint64, err error) {
	w, d := p.w, p.w.dice(p.name+h.Chain())
	if !sleep(ctx, d.upTo(latency)) || !p.survives(d, "before a write") {
		return 0, errCrashed
	}
	store := func() (uint64, error) {
		seq, err := w.ledger.Append(context.Background(), h, data, after)
		if err == nil {
			w.stored(p.name, seq, h, data)
		}
		return seq, err
	}
	fault := ""
	if h.Type != ledger.Policy && w.strikes(d, w.ledgerFaults) {
		fault = pick(d, "write fails", "write's reply lost", "write lands late", "write slow")
		w.note(p.name, fault, short(h.Generation+h.Register))
	}
	switch err = memory.ErrInjected; fault {
	case "write fails":
	case "write's reply lost":
		_, _ = store()
	case "write lands late":
		time.AfterFunc(d.pause(), func() {
			// Outside a cluster the ledger's server is embedded, and dies with its node.
			if w.layout == cluster || p.alive.Err() == nil {
				_, _ = store()
			}
		})
	case "write slow":
		seq, err = store()
		sleep(p.alive, d.pause())
	default:
		seq, err = store()
	}
	if !sleep(ctx, d.upTo(latency)) || !p.survives(d, "after a write") {
		return 0, errCrashed
	}
	if p.backOff(h.Chain(), err != nil); err != nil {
		return 0, err
	}
	return seq, nil
}

func (w *world) stored(who string, seq uint64, h ledger.Header, data []byte) {
	if h.Type != ledger.Action {
		w.note(who, "stored "+string(h.Type), fmt.Sprintf("%s #%d", h.Generation, seq))
		return
	}
	f := gjson.GetManyBytes(data, "state", "action", "digest", "claimant", "detail")
	kind := "stored " + f[0].Str
	if f[0].Str == "" {
		kind = "stored note"
	}
	w.note(who, kind, fmt.Sprintf("%s #%d %s %s %s", short(f[1].Str), seq, short(f[2].Str), f[3].Str, f[4].Str))
}

// retry hides the jitter of the engine's backoff, which no seed controls: the reload
// that follows a failed write is answered only once the longest pause would be over.
type retry struct {
	pause time.Duration
	until time.Time
}

func (p *process) backOff(chain string, failed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var r retry
	if failed {
		r.pause = min(max(2*p.retries[chain].pause, 8*time.Millisecond), 1600*time.Millisecond)
		r.until = time.Now().Add(r.pause)
	}
	p.retries[chain] = r
}

// Load implements journal.Ledger.
func (p *process) Load(ctx context.Context, h ledger.Header) ([]ledger.Entry, error) {
	p.mu.Lock()
	until := p.retries[h.Chain()].until
	p.mu.Unlock()
	if !sleep(p.alive, time.Until(until)) {
		return nil, errCrashed
	}
	return p.w.ledger.Load(ctx, h)
}

// Call implements dispatch.Tools.
func (p *process) Call(ctx context.Context, run policy.Run, a action.Action, _ jsontext.Value) action.Outcome {
	w, d := p.w, p.w.dice("call"+a.ID)
	if !p.survives(d, "before a call") {
		return action.Outcome{}
	}
	fate := answered
	if w.strikes(d, w.toolFaults) {
		fate = pick(d, fates...)
	}
	w.note(p.name, "call "+fate, short(a.ID))
	if fate == neverLeaves {
		sleep(ctx, d.upTo(latency))
		return action.Outcome{Finding: action.NotSent, Detail: fate}
	}
	call := &Call{
		Key: a.ID, Tool: a.Tool, Generation: a.Generation, Arguments: string(a.Arguments), Compensates: a.Compensates,
		PolicyVersion: p.policy.Version, Left: time.Now(),
	}
	w.witness(func(e *Evidence, seq uint64) { call.Seq, e.Calls = seq, append(e.Calls, call) })
	reply := w.bank.receive(w.dice("bank"+a.ID), call, run, fate)
	if !p.survives(d, "during a call") {
		return action.Outcome{}
	}
	outcome := action.Outcome{Detail: fate}
	select {
	case outcome.Finding = <-reply:
	case <-ctx.Done():
	}
	p.survives(d, "after a call")
	return outcome
}

// Status implements dispatch.Tools. The answer may be out of date when it arrives.
func (p *process) Status(ctx context.Context, _ policy.Run, a action.Action) action.Outcome {
	w, d := p.w, p.w.dice(p.name+"status"+a.ID)
	finding, way := w.bank.status(a.ID), d.upTo(latency)
	if w.strikes(d, w.toolFaults/2) {
		way = d.pause()
	}
	if !sleep(ctx, way) || w.strikes(d, w.toolFaults/4) || p.alive.Err() != nil {
		finding = action.Unclear
	}
	says := map[action.Finding]string{action.Unclear: "nothing", action.Pending: "pending", action.Done: "succeeded", action.Declined: "failed"}[finding]
	w.note(p.name, "status says "+says, short(a.ID))
	return action.Outcome{Finding: finding, Detail: "the status URL says " + says}
}

// Notify implements dispatch.Notifier.
func (p *process) Notify(ctx context.Context, _ string, a action.Action) error {
	w, d := p.w, p.w.dice(p.name+"notice"+a.ID)
	if !sleep(ctx, d.upTo(latency)) || p.alive.Err() != nil {
		return errCrashed
	}
	if w.strikes(d, w.noticeFaults) {
		w.note(p.name, "notice fails", short(a.ID))
		return memory.ErrInjected
	}
	w.note(p.name, "notice delivered", short(a.ID)+" "+string(a.State))
	w.witness(func(e *Evidence, _ uint64) { e.Notices = append(e.Notices, Notice{a.ID, a.Digest, string(a.State)}) })
	return nil
}
