package dialect

import (
	"bytes"
	"hash/maphash"
	"strings"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

var (
	responsesStatuses = map[string]outcome{"completed": success, "failed": failure}
	responsesReasons  = map[string]outcome{
		"max_output_tokens": tokenLimit, "max_tokens": tokenLimit, "length": tokenLimit,
		"content_filter": refusal,
	}
)

// responses reads OpenAI's Responses API, which says everything several times:
// in deltas, then when a part, an item and the response are done. Each repeat
// is checked against what came before it; see reconcile.
type responses struct {
	*answer
	sequence sequence
	outputs  map[outputKey]*output
	parts    []*part // of text, reasoning and refusals, as they began
	calls    []*part
	callByID map[string]*part
}

// output is one item of the response.
type output struct {
	parts []*part
	byKey map[partKey]*part
	call  *part
	done  bool
	sum   uint64 // of the item as it was when done
}

// outputKey has the sort of item beside its index, since some vendors give all
// items the same index. A message is of the sort Text.
type outputKey struct {
	sort  event.Kind
	index int64
}

type partKey struct {
	kind    event.Kind
	summary bool
	index   int64
}

func newResponses(a *answer) grammar {
	return &responses{answer: a, outputs: map[outputKey]*output{}, callByID: map[string]*part{}}
}

func (*responses) done() {}

func (r *responses) read(e value) {
	kind := e.get("type").tagOr(r.frame.Name)
	if len(kind) == 0 && (e.get("object").is("response") || e.get("output").exists()) {
		r.end(e, "")
		return
	}
	if r.sequence.duplicate(e, kind, r.limits.ReorderEvents) {
		r.frame.Role |= Duplicate
		return
	}
	switch kind = bytes.TrimPrefix(kind, []byte("response.")); string(kind) {
	case "output_text.delta":
		r.delta(r.part(e, event.Text, true), e.get("delta"))
	case "refusal.delta":
		r.delta(r.part(e, event.Refusal, true), e.get("delta"))
	case "reasoning_text.delta", "reasoning_summary_text.delta", "reasoning.delta":
		r.delta(r.part(e, event.Reasoning, true), e.get("delta"))
	case "function_call_arguments.delta", "custom_tool_call_input.delta":
		r.delta(r.callOf(e, kind), e.get("delta"))

	case "output_text.done":
		r.partDone(e, event.Text, e.get("text"))
	case "refusal.done":
		r.partDone(e, event.Refusal, e.get("refusal"))
	case "reasoning_text.done", "reasoning_summary_text.done", "reasoning.done":
		r.partDone(e, event.Reasoning, e.get("text"))
	case "content_part.done", "reasoning_summary_part.done":
		if kind, text := partText(e.get("part"), false); kind != "" {
			r.partDone(e, kind, text)
		}
	case "function_call_arguments.done", "custom_tool_call_input.done":
		p, input := r.callOf(e, kind), e.get("arguments").or(e.get("input"))
		r.reconcileCall(p, p.decode(input), input.span())

	case "output_item.added":
		r.itemAdded(e, e.get("item"))
	case "output_item.done":
		r.itemDone(e, e.get("item"))

	case "created":
		if len(r.items) > 0 || r.final {
			r.malformed("begins a second response")
		}
		r.setID(e.get("response"), "id")
	case "queued", "in_progress":
		r.setID(e.get("response"), "id")
	case "completed", "incomplete", "failed", "cancelled":
		r.end(e.get("response"), string(kind))
	case "error":
		r.fail(e)
	}
}

// output returns the item that an event names, which holds content of kind.
func (r *responses) output(e value, kind event.Kind) *output {
	if kind == event.Refusal {
		kind = event.Text
	}
	key := outputKey{kind, e.get("output_index").index()}
	out := r.outputs[key]
	if out == nil {
		out = &output{}
		r.outputs[key] = out
		r.track(len(r.outputs))
	}
	return out
}

// part returns the part that an event names. If the event adds text, that is an
// open one: a vendor may use the same indexes for one part after another.
func (r *responses) part(e value, kind event.Kind, adding bool) *part {
	out, summary := r.output(e, kind), e.get("summary_index")
	if adding {
		out.reuse()
	}
	key := partKey{kind, summary.exists(), summary.or(e.get("content_index")).index()}
	p := out.byKey[key]
	if p == nil || adding && p.closed {
		if out.byKey == nil {
			out.byKey = map[partKey]*part{}
		}
		p = r.newPart(kind)
		out.byKey[key], out.parts = p, append(out.parts, p)
	}
	return p
}

func (r *responses) newPart(kind event.Kind) *part {
	p := &part{buffer: buffer{kind: kind}}
	r.parts = append(r.parts, p)
	r.track(len(r.parts))
	return p
}

func (r *responses) delta(p *part, v value) { r.extend(p, p.decode(v), v.span()) }

func (r *responses) partDone(e value, kind event.Kind, text value) {
	r.frame.Role |= Repeat
	// After its item, a part may be under an index that nothing else used.
	if r.output(e, kind).done || !text.exists() || text.is("") {
		return
	}
	p := r.part(e, kind, false)
	r.reconcile(kind, []*part{p}, []value{text})
	r.close(&p.buffer)
}

func (r *responses) itemAdded(e, item value) {
	// Only these two are known to be the client's before they are done.
	if kind := item.get("type"); kind.is("function_call") || kind.is("custom_tool_call") {
		c, _ := clientCall(item)
		r.announce(r.output(e, event.ToolCall), c)
	}
}

func (r *responses) itemDone(e, item value) {
	r.frame.Role |= Repeat
	c, isCall := clientCall(item)
	sort := sortOf(item)
	if isCall {
		sort = event.ToolCall
	}
	if sort == "" {
		return
	}
	out, sum := r.output(e, sort), maphash.Bytes(seed, item.raw())
	switch {
	case out.done && out.sum == sum:
	case isCall:
		r.finishCall(r.announce(out, c), c)
	default:
		out.reuse()
		r.reconcileItems(out.parts, []value{item})
		for _, p := range out.parts {
			r.close(&p.buffer)
		}
	}
	out.done, out.sum = true, sum
}

// reuse makes room for another item under the index of one that is done.
func (out *output) reuse() {
	if out.done {
		*out = output{}
	}
}

// sortOf returns Text for a message, Reasoning for reasoning, and otherwise "".
func sortOf(item value) event.Kind {
	switch string(item.get("type").tag()) {
	case "message":
		return event.Text
	case "reasoning":
		return event.Reasoning
	}
	return ""
}

// end reads the snapshot of a terminal event, or a response that was not
// streamed, for which signal is empty.
func (r *responses) end(response value, signal string) {
	r.frame.Role |= Terminal | Repeat
	r.setID(response, "id")
	r.setUsage(response.get("usage"))
	if signal == "failed" || isError(response.get("error")) {
		r.fail(response.get("error"))
	}
	// Success needs the event, the status and the details to agree.
	if signal != "completed" && signal != "" || !r.finishWith(response.get("status"), responsesStatuses) {
		r.finish, r.outcome = signal, responsesStatuses[signal]
	}
	if failed := r.outcome == failure; r.finishWith(response.get("incomplete_details").get("reason"), responsesReasons) && failed {
		r.outcome = failure
	}
	if !r.final {
		r.snapshot(response.get("output"))
	}
	r.terminal, r.final = true, true
}

func (r *responses) snapshot(output value) {
	var items []value
	calls := 0
	for item := range output.each() {
		items = append(items, item)
		if c, ok := clientCall(item); ok {
			r.snapshotCall(calls, c)
			calls++
		}
	}
	r.reconcileItems(r.parts, items)
	if r.sequence.skipped && len(items) == 0 {
		r.spoil(domain.Gap, "sequence numbers are missing and no snapshot shows what they held")
	}
	for _, p := range r.calls {
		if !p.repeated && p.text() == "" {
			r.spoil(domain.BrokenArguments, "a tool call was only announced")
		}
		r.close(&p.buffer)
	}
}

// partText returns the kind and the text of a part, or no kind if it has none.
func partText(p value, inReasoning bool) (event.Kind, value) {
	switch kind := string(p.get("type").tag()); {
	case kind == "refusal":
		return event.Refusal, p.get("refusal")
	case inReasoning || kind == "summary_text" || strings.HasPrefix(kind, "reasoning"):
		return event.Reasoning, p.get("text")
	case kind == "output_text" || kind == "text":
		return event.Text, p.get("text")
	}
	return "", value{}
}
