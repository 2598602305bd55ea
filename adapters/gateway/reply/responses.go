package reply

import (
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
)

// responses writes OpenAI's Responses API, which says every text several times.
type responses struct {
	*Reply
	// calls has the indexes of the items that ask the client to act.
	calls map[int64]bool
	gaps  gaps
	ended bool
	// sequence is the number of the next event. Frames are added and left out, so
	// the provider's numbers would not follow each other.
	sequence int64
	numbered bool
	seen     seen
}

func isEnding(kind string) bool {
	return kind == "response.completed" || kind == "response.incomplete" || kind == "response.failed" || kind == "response.cancelled"
}

// markCall reports whether an item asks the client to act, and marks its input.
func markCall(item *tree.Node) bool {
	if kind := item.Get("type").Text(); kind == "" || kind == "message" || kind == "reasoning" {
		return false
	}
	input, ok := dialect.ClientCall([]byte(item.String()))
	for _, n := range item.Kids() {
		n.Mark = n.Mark || ok && input != (dialect.Span{}) && n.From == item.From+input.From
	}
	return ok
}

func (r *responses) split(root *tree.Node, f *dialect.Frame) []*entry {
	e, kind := &entry{root: root, gated: f.Role&dialect.Terminal != 0}, typeOf(root, f)
	if r.ended && f.Role&dialect.Error == 0 {
		return nil
	}
	if r.Streamed {
		dropNullError(root, f)
	}
	if strings.HasSuffix(kind, ".done") {
		r.closeGathers()
	}
	item, index := root.Get("item"), root.Get("output_index")
	switch {
	case !r.Streamed || isEnding(kind):
		for item := range r.snapshot(root).Each("output") {
			markCall(item)
		}
		if r.ended { // the generation has not read it
			r.snapshot(root).Get("output").SetJSON("[]")
		}
		r.ended = true
	case root.Get("response", "output") != nil:
		root.Get("response", "output").SetJSON("[]")
	case kind == "error" && root.Get("error").Kind() != '{':
		flat := root.Clone()
		flat.Delete("sequence_number", "error")
		root.Put("error", flat.String())
		e.root = tree.Must(root.String())
	case kind == "response.output_item.added" || kind == "response.output_item.done":
		if r.calls == nil {
			r.calls = map[int64]bool{}
		}
		if r.calls[index.Int()] = markCall(item); kind == "response.output_item.added" {
			announce(item)
		}
	case strings.HasSuffix(kind, "_part.added"):
		blank(root.Get("part", "text"), root.Get("part", "refusal"))
	case kind == "response.function_call_arguments.done" || kind == "response.custom_tool_call_input.done":
		if n := root.Get("arguments"); n != nil {
			n.Mark = true
		} else if n = root.Get("input"); n != nil {
			n.Mark = true
		}
	case r.strict && strings.HasPrefix(kind, "response.audio."):
		return nil
	}
	e.call = r.Streamed && !e.gated && (f.Role&dialect.ToolCall != 0 || index != nil && r.calls[index.Int()] && f.Role&dialect.Content == 0)
	if r.strict {
		root.Walk(func(n *tree.Node) bool {
			if n.Key == "logprobs" && n.Kind() == '[' {
				n.SetJSON("[]")
			}
			return !n.Mark && n.Key != "tools"
		})
	}
	return []*entry{e}
}

func blank(nodes ...*tree.Node) {
	for _, n := range nodes {
		if n.Kind() == '"' {
			n.SetText("")
		}
	}
}

// announce empties an item that has only begun. The generation reads what it holds
// from the events that follow.
func announce(item *tree.Node) {
	for _, n := range item.Kids() {
		n.Mark = false
	}
	switch item.Get("type").Text() {
	case "function_call", "custom_tool_call":
		blank(item.Get("arguments"), item.Get("input"))
	default:
		blank(textsOf(item)...)
	}
}

func (r *responses) snapshot(root *tree.Node) *tree.Node {
	if r.Streamed {
		return root.Get("response")
	}
	return root
}

// textsOf returns the texts of a message or of reasoning.
func textsOf(item *tree.Node) (texts []*tree.Node) {
	if kind := item.Get("type").Text(); kind == "message" || kind == "reasoning" {
		for _, key := range []string{"summary", "content"} {
			for part := range item.Each(key) {
				texts = append(texts, part.Get("text"), part.Get("refusal"))
			}
		}
	}
	return texts
}

func (r *responses) prepare(e *entry) bool {
	root := e.root
	kind := root.Get("type").Text()
	if strings.HasSuffix(kind, ".delta") {
		if delta := root.Get("delta"); r.strict && delta.Text() != "" && !delta.Mark {
			return r.gatherInto(e, kind+root.Get("output_index").String(), delta)
		}
		return true
	}
	// Any other event gives a text whole, even if its end is new.
	own := map[*tree.Node]*item{}
	for _, s := range e.slots {
		own[s.nodes[0]] = s.item
	}
	e.slots = nil
	texts := append(textsOf(root.Get("item")), root.Get("part", "text"), root.Get("part", "refusal"), r.snapshot(root).Get("output_text"))
	if strings.HasSuffix(kind, ".done") {
		texts = append(texts, root.Get("text"), root.Get("refusal"))
	}
	for item := range r.snapshot(root).Each("output") {
		texts = append(texts, textsOf(item)...)
	}
	for _, n := range texts {
		if it := own[n]; it != nil && string(it.raw) == n.Text() {
			e.repeats, e.waits = append(e.repeats, repeat{n, [][]*item{{it}}}), append(e.waits, it)
		} else {
			r.repeat(e, n)
		}
	}
	return true
}

func (r *responses) send(e *entry) {
	root := e.root
	if !r.committed {
		if e.call {
			r.gaps.leave(root.Get("output_index"))
			return
		}
		r.gaps.close(root.Get("output_index"))
		r.snapshot(root).Get("output").Drop(markCall)
	}
	if !r.Streamed {
		r.write("", root)
		return
	}
	if number := root.Get("sequence_number"); number != nil {
		if !r.numbered {
			r.sequence, r.numbered = number.Int(), true
		}
		number.SetInt(r.sequence)
	}
	r.sequence++
	r.seen.note(root)
	r.write(root.Get("type").Text(), root)
}

func (r *responses) delta(it *item, text string) {
	root := it.carrier.Clone()
	root.Drop(func(n *tree.Node) bool {
		return n.Key != "type" && n.Key != "sequence_number" && n.Key != "item_id" && n.Key != "logprobs" && !strings.HasSuffix(n.Key, "_index")
	})
	root.Get("logprobs").SetJSON("[]")
	root.Put("delta", tree.Quote(text))
	r.emitEvent(root)
}

// emitEvent writes an event that is the gateway's own.
func (r *responses) emitEvent(root *tree.Node) {
	root.Put("sequence_number", "0")
	root.Get("sequence_number").SetInt(r.sequence)
	r.sequence++
	r.numbered = true
	r.seen.note(root)
	r.write(root.Get("type").Text(), root)
}

// fail gives the error both flat, as the API's types have it, and nested, which is
// what SDKs raise on.
func (r *responses) fail(body *tree.Node) {
	body.Put("type", `"error"`)
	for _, key := range []string{"code", "message", "param"} {
		body.Put(key, body.Get("error", key).String())
	}
	r.emitEvent(body)
}
