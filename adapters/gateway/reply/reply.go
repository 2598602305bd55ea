// Package reply turns the frames of a provider's response into those that its
// client gets.
//
// The text of each frame goes to the generation, and its place is filled with what
// the guard has released by then. Every other string is guarded whole, unless it is
// known to be structure. Frames keep their order in a queue: one that closes a text
// waits for all of that text, and a tool call or an ending waits for the decision.
package reply

import (
	"bytes"
	"fmt"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/guard"
)

// Sink takes the client's frames. It must not keep their bytes.
type Sink interface {
	// Event takes one event, whose name may be empty.
	Event(name string, data []byte)
	// Trailer takes JSON that ends the body and is no event.
	Trailer(data []byte)
}

// Options describe the request that a Reply answers.
type Options struct {
	Dialect  dialect.Name
	Streamed bool
	// ID and Model go into frames that have to be made before the provider sent any.
	ID, Model string
	// Tentative keeps the opening frames back, while another upstream could answer.
	Tentative bool
	// HideUsage drops the chunk of usage, for which only the gateway asked.
	HideUsage bool
	// Echoes are the client's own strings, which come back unguarded.
	Echoes []string
	// UpstreamKey never comes back.
	UpstreamKey string
	// Seal makes the signature of a thinking block that was masked.
	Seal   func(thinking, signature string) string
	Limits domain.Limits
}

// style is what is particular to one dialect.
type style interface {
	// split takes out of a frame what cannot be guarded, and parts what may flow
	// from what must wait.
	split(root *tree.Node, f *dialect.Frame) []*entry
	// prepare reads an entry whose slots are known, and reports whether to keep it.
	prepare(e *entry) bool
	// send writes an entry whose slots are filled.
	send(e *entry)
	// pass writes the frame in scratch, which adds text or a piece of a call, is like
	// one that was sent, and may have a sequence number.
	pass(name string, text []byte, number dialect.Span)
	// delta writes text of an item in a frame of its own.
	delta(it *item, text string)
	// block ends the stream with a notice and the API's word for a filter.
	block(notice string)
	// fail ends the stream with the body of an error, in a form that SDKs raise.
	fail(body *tree.Node)
}

// Reply is the answer to one request from one upstream.
type Reply struct {
	Options
	scrubber
	relay *engine.Relay
	sink  Sink
	style style
	// strict is set if a rule can block or mask output, and held if nothing may go
	// out before a checker has spoken.
	strict, held bool
	// flowing is set for a dialect that never closes a text.
	flowing bool

	texts
	// queue goes out in order. later follows it at the end, and is overtaken until then.
	queue, later []*entry
	weight       int
	gathers      []*gather
	memo         memo
	scratch      []byte

	// failure is the provider's error, guarded.
	failure *tree.Node
	// stopped is set once the generation has refused a delta, and committed once
	// tool calls may go out.
	stopped, committed bool
}

// New returns a Reply that feeds relay and writes to sink.
func New(relay *engine.Relay, sink Sink, opts Options) *Reply {
	p := relay.Policy()
	r := &Reply{Options: opts, relay: relay, sink: sink, strict: p.Enforces(guard.Output), held: p.HoldsDraft()}
	r.scrubber = newScrubber(relay.Aside, opts.UpstreamKey, opts.Echoes)
	switch opts.Dialect {
	case dialect.OpenAIChat:
		r.style, r.flowing = &chat{Reply: r}, true
	case dialect.OpenAIResponses:
		r.style = &responses{Reply: r}
	case dialect.Anthropic:
		r.style = &anthropic{Reply: r}
	case dialect.Gemini:
		r.style, r.flowing = &gemini{Reply: r}, true
	}
	return r
}

func malformed(what string) *domain.Fault {
	return &domain.Fault{Reason: domain.MalformedEvent, Detail: "the provider " + what}
}

// Frame takes the next frame, and writes whatever may now go out.
func (r *Reply) Frame(f *dialect.Frame) *domain.Fault {
	if r.fits(f) {
		r.again(f)
		return r.checkWeight()
	}
	r.memo = memo{}
	if f.Role&(dialect.Duplicate|dialect.Cut) != 0 {
		return nil
	}
	root, err := tree.Parse(f.Data)
	failed := f.Role&dialect.Error != 0
	switch {
	case root.Kind() != '{' && string(bytes.TrimSpace(f.Data)) == done:
		if r.Streamed && (r.Dialect == dialect.OpenAIChat || r.Dialect == dialect.OpenAIResponses) {
			return r.enqueue(&entry{data: done, gated: true, late: true})
		}
		return nil
	case root.Kind() != '{' && (failed || f.Role == 0 && len(f.Deltas) == 0):
		return nil
	case err != nil:
		return &domain.Fault{Reason: domain.LimitExceeded, Detail: "an event of the provider " + err.Error()}
	case root.Kind() != '{':
		return malformed("sent an event that is no JSON object")
	case !failed && f.Bare && r.Streamed:
		return malformed("did not stream its answer")
	case !failed && !r.Streamed && (!f.Bare || len(r.queue)+len(r.later) > 0):
		return malformed("streamed an answer that was asked for whole")
	}

	entries := r.style.split(root, f)
	fed, closed := r.feed(f.Deltas)
	for i, e := range entries {
		if i == 0 {
			e.waits = closed
		}
		e.failure, e.gated = failed, e.gated || e.call || failed || !r.Streamed
		if e.gather == nil { // one that has, has a tree of its own
			e.bind(f.Deltas, fed)
		}
		if !r.style.prepare(e) {
			continue
		}
		if r.strict && r.Streamed && e.gather == nil {
			e.bindCopies(f.Deltas, fed)
		}
		if !r.scrub(e.root) || r.stopped && len(e.repeats) > 0 {
			continue
		}
		if failed && r.failure == nil {
			r.failure = errorIn(e.root)
		}
		if len(entries) == 1 {
			r.note(f, e)
		}
		if fault := r.enqueue(e); fault != nil {
			return fault
		}
	}
	r.flow()
	return r.checkWeight()
}

const done = "[DONE]"

// treeCost is about how much more room a tree takes than its text.
const treeCost = 8

func (r *Reply) enqueue(e *entry) *domain.Fault {
	if e.root != nil {
		size := len(e.root.String())
		// Tool calls come in thousands of small frames, all of which wait.
		if e.weight = size + min(size, 64<<10)*treeCost; e.gated && size < 4<<10 && e.plain() {
			e.data, e.root, e.weight = e.root.String(), nil, size
		}
	}
	if r.weight += e.weight + 256; e.late {
		r.later = append(r.later, e)
	} else {
		r.queue = append(r.queue, e)
	}
	return r.checkWeight()
}

func (r *Reply) checkWeight() *domain.Fault {
	if limit := 4 * r.Limits.ProviderEvent; r.weight > max(limit, 16*r.Limits.Output) {
		return &domain.Fault{Reason: domain.LimitExceeded, Detail: fmt.Sprintf("more than %d bytes of frames wait for the decision (limits.provider_event)", limit)}
	}
	return nil
}

// opening is the most frames that an API sends before it has anything to say.
const opening = 4

// Begun reports whether it is too late for another upstream to answer instead.
func (r *Reply) Begun() bool { return !r.Tentative }

// flow writes what need not wait.
func (r *Reply) flow() {
	r.Tentative = r.Tentative && (len(r.queue) <= opening || r.queue[opening].gated)
	if !r.held && !r.Tentative && r.Streamed {
		r.advance()
	}
}

// advance writes the queue up to the first entry that must wait.
func (r *Reply) advance() {
	r.take()
	n := 0
	for ; n < len(r.queue) && !r.queue[n].gated && r.ready(r.queue[n]); n++ {
		r.send(r.queue[n])
		r.queue[n] = nil
	}
	if n == len(r.queue) {
		r.queue = r.queue[:0]
	} else {
		r.queue = r.queue[n:]
	}
	r.spill(nil)
}

// write gives the sink a frame.
func (r *Reply) write(name string, root *tree.Node) {
	r.scratch = root.Append(r.scratch[:0])
	r.emit(name)
}

func (r *Reply) writef(name, format string, args ...any) {
	r.scratch = fmt.Appendf(r.scratch[:0], format, args...)
	r.emit(name)
}

func (r *Reply) emit(name string) {
	r.sink.Event(name, r.scratch)
	if cap(r.scratch) > 16<<10 {
		r.scratch = nil
	}
}

// typeOf is the name of a frame's event, in a dialect that names them.
func typeOf(root *tree.Node, f *dialect.Frame) string {
	if root.Get("type").Text() == "" && len(f.Name) > 0 {
		root.Put("type", tree.Quote(string(f.Name)))
	}
	return root.Get("type").Text()
}

// dropNullError removes "error": null, on which OpenAI's Go SDK fails.
func dropNullError(root *tree.Node, f *dialect.Frame) {
	if f.Role&dialect.Error == 0 && !f.Bare {
		root.Delete("error")
	}
}

// isCall reports whether a delta belongs to a tool call.
func isCall(d *dialect.Delta) bool { return d.Kind == event.ToolCall }
