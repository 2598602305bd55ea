package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/reply"
	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

// exchange is a call for an answer, from its generation's opening to its decision.
type exchange struct {
	*call
	relay *engine.Relay
	// ctx ends when the upstream is no longer wanted.
	ctx     context.Context
	body    string
	options reply.Options
	// background is set if the provider goes on without a connection.
	background bool
	// stream is nil if the answer goes to whole.
	stream *stream
	whole  whole
	// refused is set while no upstream is working on the request, so it costs nothing.
	refused atomic.Bool

	// What the latest upstream has said: a reply and headers, and either an error
	// with its status or a stream.
	reply   *reply.Reply
	header  http.Header
	problem *reply.Problem
	refusal []byte
}

// generate serves a request for an answer.
func (c *call) generate() error {
	for _, step := range []func() error{c.read, c.declare, c.route, c.screen} {
		if err := step(); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(c.policy.Callouts(guard.Output), func(g policy.Guardrail) bool { return g.Type == policy.TypeGrounding }) && c.screening.Fault == nil {
		for _, in := range c.inputs {
			c.fields.Sources = append(c.fields.Sources, in.Text)
		}
	}
	limit, extra := c.request.MaxOutput(), int64(0)
	if limit == 0 {
		extra = usualOutput
	}
	reserved, err := c.reserve(limit, extra)
	if err != nil {
		return err
	}
	x := &exchange{call: c}
	terms := engine.Call{Relay: c.caller.Name, Screening: c.screening, Reserved: reserved.Charge}
	if input := c.inputTokens(); reserved.account != nil {
		x.options.HideUsage = c.request.AskForUsage()
		terms.Cost = func(p generation.Provider, size int) int64 {
			if x.refused.Load() {
				return 0
			}
			return cost(input, p, size)
		}
	}
	if x.relay, err = c.Engine.OpenLive(c.key, c.fields, terms); err != nil {
		reserved.settle(0)
		return err
	}
	c.w.Header().Set("Draftgate-Generation", c.key.ID)
	if c.screening.Fault == nil {
		defer context.AfterFunc(c.r.Context(), x.gone)()
		x.run()
	}
	view, err := x.relay.Decided(c.waiting)
	reserved.settle(x.relay.Charged())
	if fault := c.screening.Fault; fault != nil {
		return inputProblem(fault)
	}
	return x.answer(view, cmp.Or(x.revoked(), err))
}

// declare reads what the request asks for.
func (c *call) declare() error {
	if c.request.WantsAudio() && c.policy.Enforces(guard.Output) {
		return domain.Errorf(domain.CodeInvalid, "the request asks for audio, which the output rules of the policy %q cannot inspect", c.policy.Name)
	}
	c.streamed = c.streamed || c.dialect != dialect.Gemini && c.request.Streamed()
	c.fields.Tools, c.fields.Schema = c.request.Tools(), c.request.Schema()
	return c.request.Check()
}

// gone is told that the client has left, or has lost its key.
func (x *exchange) gone() {
	if x.revoked() != nil || x.policy.Spec.OnDisconnect != policy.Continue && x.life.Err() == nil {
		x.relay.Cancel(domain.ClientGone)
	}
}

// revoked says why, if the caller's access has ended during the request.
func (x *exchange) revoked() error {
	if cause := context.Cause(x.r.Context()); cause != nil && domain.Is(cause, domain.CodeUnauthorized) {
		return cause
	}
	return nil
}

// run asks the upstreams in turn, and returns once the generation takes no more input.
func (x *exchange) run() {
	o := &x.options
	o.Dialect, o.Streamed, o.ID, o.Model, o.Limits, o.Echoes = x.dialect, x.streamed, x.key.ID, x.model, x.Limits, x.request.Echoes()
	o.Seal = func(thinking, signature string) string { return x.sealer.seal(x.key.Workspace, thinking, signature) }
	x.body, x.background = x.request.Body(), x.request.Background()
	x.request, x.inputs = nil, nil // an answer takes long, and they may be large

	ctx, drop := context.WithCancel(x.life)
	defer drop()
	x.ctx = ctx
	go func() {
		select {
		case <-x.relay.Stopped():
			drop()
		case <-ctx.Done():
		}
	}()
	var sink reply.Sink = &x.whole
	if x.streamed {
		x.stream = x.newStream(func() error { return x.relay.Opened(x.life) }, x.gone)
		sink = x.stream
	}
	for i, u := range x.upstreams {
		o.UpstreamKey, o.Tentative = u.Key, i < len(x.upstreams)-1
		x.reply, x.header, x.problem, x.refusal = reply.New(x.relay, sink, *o), http.Header{}, nil, nil
		end, fault, another := x.attempt(u)
		switch {
		case another && !x.reply.Begun() && ctx.Err() == nil:
			continue
		case fault != nil:
			x.relay.Fail(fault)
		case x.life.Err() != nil && !end.Signalled():
			end.Reason, end.Detail = domain.Interrupted, "the server stopped while it was reading the stream"
			fallthrough
		default:
			x.reply.End(end)
		}
		return
	}
}

// attempt reads one upstream's answer. another says that the next may do better.
func (x *exchange) attempt(u upstream.Upstream) (end event.End, fault *domain.Fault, another bool) {
	query := x.query()
	if x.dialect == dialect.Gemini && x.streamed {
		query.Set("alt", "sse")
	}
	x.refused.Store(false)
	resp, err := x.ask(x.ctx, u, http.MethodPost, x.r.URL.Path, query, x.body)
	if err != nil && x.ctx.Err() != nil {
		return event.End{Status: event.Incomplete, Reason: domain.Interrupted}, nil, false
	} else if err != nil {
		return x.turnedDown(unreachable(u)), nil, true
	}
	defer resp.Body.Close()
	copyHeaders(x.header, resp.Header, responseHeaders, u.Key)
	if resp.StatusCode/100 != 2 {
		end = x.turnedDown(refusedBy(u, resp.StatusCode))
		another = worthAnother(resp.StatusCode)
		if body, err := readAll(resp.Body, maxRefusal); err == nil && resp.StatusCode >= http.StatusBadRequest && (!another || x.reply.Begun()) {
			x.refusal, x.problem.Cause = x.reply.Refusal(body)
		}
		return end, nil, another
	}
	if x.stream != nil {
		x.stream.begin(x.header)
	}
	frames := dialect.NewReader(x.dialect, x.watch(resp.Body), x.Limits)
	var place position
	if fault = x.relayFrames(frames, &place); fault == nil && x.background {
		fault = x.resume(u, frames, &place)
	}
	end = frames.End()
	return end, fault, fault != nil || !end.Signalled() || end.Status == event.Failed
}

func (x *exchange) turnedDown(p *reply.Problem) event.End {
	x.problem = p
	x.refused.Store(true)
	return event.End{Status: event.Failed, Reason: domain.ProviderError, Detail: p.Message}
}

// relayFrames reads a body to its end, or until the generation stops.
func (x *exchange) relayFrames(frames *dialect.Reader, place *position) *domain.Fault {
	for {
		frame, err := frames.Next()
		if err != nil {
			fault, _ := errors.AsType[*domain.Fault](err)
			return fault
		}
		if x.background {
			place.note(frame)
		}
		if fault := x.reply.Frame(frame); fault != nil {
			return fault
		}
		select {
		case <-x.relay.Stopped():
			return nil
		default:
		}
	}
}

// watch sends the client what is ready before each read, which may wait. A burst of
// frames thus costs one write.
func (x *exchange) watch(body io.Reader) io.Reader {
	share := x.Engine.Bodies.Share(x.ctx)
	return httpio.ReaderFunc(func(p []byte) (int, error) {
		if err := x.relay.HoldBuffer(share, p); err != nil {
			return 0, err
		}
		if x.stream != nil {
			x.stream.flush()
		}
		n, err := body.Read(p)
		x.relay.Heard()
		return n, err
	})
}

// answer gives the client what the decision allows, or else the error instead. The
// error that it returns is for a response that has not begun.
func (x *exchange) answer(view generation.View, instead error) error {
	var problem *reply.Problem
	switch {
	case instead != nil:
		problem = x.explain(instead)
	case x.problem != nil && view.Reason == domain.ProviderError:
		problem = x.problem
	case x.stream != nil && x.stream.abandon():
		problem = reply.ProblemOf(view)
	default:
		problem = x.reply.Finish(view)
	}
	if x.stream != nil {
		defer x.stream.close()
		if !x.stream.abandon() {
			if problem != nil {
				x.reply.Fail(problem)
			}
			return nil
		}
	}
	maps.Copy(x.w.Header(), x.header)
	switch {
	case problem == nil:
		x.respond(http.StatusOK, x.whole.body)
	case problem == x.problem && x.refusal != nil:
		x.respond(problem.Status, x.refusal)
	default:
		return problem
	}
	return nil
}
