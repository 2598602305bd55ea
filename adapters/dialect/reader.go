package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/draftgate/draftgate/adapters/sse"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// Role is the set of things that a frame does. One with none is a ping, a count
// of usage, the work of a tool that the provider runs, or of an unknown type.
type Role uint8

// The roles of a frame.
const (
	// Content adds text, reasoning or a refusal.
	Content Role = 1 << iota
	// ToolCall begins, continues, closes or repeats a call for the client.
	ToolCall
	// Terminal carries a finish word or an end marker. More frames may follow.
	Terminal
	// Error carries the provider's error.
	Error
	// Repeat says again what earlier frames said, as a snapshot does.
	Repeat
	// Duplicate was sent before under the same sequence number, and is ignored.
	Duplicate
	// ExtraChoice carries a choice other than the first, which is ignored.
	ExtraChoice
	// Cut is the start of an event inside which the body ended.
	Cut
)

// Span is the place Data[From:To] in a frame.
type Span struct{ From, To int }

// Delta is a delta and where it came from.
type Delta struct {
	event.Delta
	// Span holds the JSON value that gave the text: a string, quotes included,
	// or a call's arguments. It is empty if no one value did. In a frame with
	// the role Repeat, the text may be only the end of that string.
	Span Span
}

// Frame is one event of a body, and what it means.
type Frame struct {
	sse.Event
	Role   Role
	Deltas []Delta
	// Fragments are the entries of tool_calls in a chat chunk, which vendors number
	// as they like.
	Fragments []Fragment
	// Frames that have the same Shape, other than 0, have one delta each. They differ
	// in nothing but its string, the sequence number at Number and the string at
	// Padding, either of which may be absent.
	Shape           int
	Number, Padding Span
}

// Fragment is the place of a piece of a tool call. Calls count from 0.
type Fragment struct {
	Span Span
	Call string
}

// Reader reads a body frame by frame.
type Reader struct {
	name    Name
	events  *sse.Reader
	grammar grammar
	answer  answer
	doc     document

	// speaks is the dialect that the body itself appears to be in.
	speaks Name
	// unclosed, cut and broken tell how the body ended: with no blank line,
	// inside an event, and with an error.
	unclosed, cut, broken bool
}

// NewReader returns a reader of body. The name must be one that Parse accepts.
func NewReader(name Name, body io.Reader, limits domain.Limits) *Reader {
	r := &Reader{name: name, events: sse.NewReader(body, limits.ProviderEvent)}
	r.answer.limits = limits
	r.grammar = grammars[name](&r.answer)
	return r
}

// Resume goes on with a body that continues the one that has ended.
func (r *Reader) Resume(body io.Reader) {
	r.events = sse.NewReader(body, r.answer.limits.ProviderEvent)
	r.unclosed, r.cut, r.broken = false, false, false
}

// Next returns the next frame, which is valid until the next call. The error is
// io.EOF once the body has ended, cleanly or not, and otherwise a *domain.Fault.
func (r *Reader) Next() (*Frame, error) {
	a := &r.answer
	if a.fault != nil {
		return nil, a.fault
	}
	e, err := r.events.Next()
	switch {
	case errors.Is(err, sse.ErrTooLarge):
		a.exceed("an event of the provider is larger than %d bytes (limits.provider_event)", a.limits.ProviderEvent)
	case err != nil:
		r.broken = !errors.Is(err, io.EOF)
		return nil, io.EOF
	default:
		a.frames++
		a.frame = Frame{Event: e, Deltas: a.frame.Deltas[:0], Fragments: a.frame.Fragments[:0]}
		r.unclosed = e.Unclosed
		r.interpret(e)
	}
	if a.fault != nil {
		return nil, a.fault
	}
	return &a.frame, nil
}

func (r *Reader) interpret(e sse.Event) {
	a := &r.answer
	data := bytes.TrimSpace(e.Data)
	if string(data) == "[DONE]" {
		a.frame.Role |= Terminal
		r.grammar.done()
		return
	}
	root, err := r.doc.parse(e.Data)
	switch name := string(e.Name); {
	case errors.Is(err, errTooManyValues):
		a.exceed("an event of the provider has more than %d values (limits.provider_event)", maxValues)
	case err != nil && e.Unclosed:
		r.cut = true
		a.frame.Role |= Cut
	case name == "error" && !root.isObject():
		a.fail(root)
	case err != nil && (len(data) == 0 || name == "ping" || name == "keepalive"):
	case err != nil:
		a.malformed("is not JSON")
	default:
		for object := range root.objects() {
			r.read(object)
		}
		if r.doc.misfit != "" {
			a.malformed(r.doc.misfit)
		} else if len(a.frame.Deltas) == 1 {
			r.doc.describe(&a.frame)
		}
	}
}

func (r *Reader) read(object value) {
	if r.speaks == "" {
		r.speaks = recognise(object, r.answer.frame.Name)
	}
	// Proxies and web frameworks word the body of an error in their own ways.
	foreign := r.speaks == "" && r.answer.frame.Bare && (object.get("message").isString() || object.get("detail").exists())
	if foreign || string(r.answer.frame.Name) == "error" || isError(object.get("error")) {
		r.answer.fail(object)
	}
	r.grammar.read(object)
}

// End judges the body. Call it once Next has returned io.EOF.
func (r *Reader) End() event.End {
	a := &r.answer
	end := event.End{Status: event.Incomplete, FinishReason: a.finish, ProviderID: a.id, Usage: a.strictUsage()}
	switch {
	case a.failed:
		end.Status, end.Reason, end.Detail = event.Failed, domain.ProviderError, "the provider sent an error"
		if a.errorWords != "" {
			end.Detail += " (" + a.errorWords + ")"
		}
	case a.outcome == failure:
		end.Status, end.Reason, end.Detail = event.Failed, domain.ProviderError, "the provider ended with "+a.finish
	case r.broken && (!a.final || r.unclosed):
		end.Reason, end.Detail = domain.Interrupted, "the connection broke before the provider's stream had ended"
	case r.cut:
		end.Reason, end.Detail = domain.NoTerminal, "the body ends inside an event"
	case a.terminal && a.finish != "":
		a.judge(&end)
	case r.speaks != "" && r.speaks != r.name:
		end.Reason, end.Detail = domain.NoTerminal, fmt.Sprintf("the body was read as %s, but looks like %s", r.name, r.speaks)
	default:
		end.Reason, end.Detail = domain.NoTerminal, "the body ends without the provider's terminal signal"
	}
	return end
}
