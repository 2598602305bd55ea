package reply

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain/event"
)

// chat writes OpenAI's chat completions. Its clients sort deltas by field, so text
// may overtake the calls and the finish that wait.
type chat struct {
	*Reply
	// latest is the latest chunk with an id, whose envelope further chunks get.
	latest *tree.Node
	// thinking is the item that the next signature covers.
	thinking *item
	hasRole  bool
}

func (c *chat) split(root *tree.Node, f *dialect.Frame) []*entry {
	var unknown []*entry
	dropNullError(root, f)
	choices := root.Get("choices")
	choices.Drop(func(choice *tree.Node) bool { return choice.Get("index").Int() != 0 })
	if hasUsage := root.Get("usage").Kind() != 0; len(choices.Kids()) == 0 && f.Role&dialect.Error == 0 && c.Streamed &&
		(hasUsage && c.HideUsage || !hasUsage && f.Role&dialect.ExtraChoice != 0) {
		return nil
	}
	for choice := range choices.Each() {
		if f.Role&dialect.Repeat != 0 {
			choice.Delete("message")
		}
		if c.Streamed && f.Role&dialect.ToolCall == 0 { // SDKs would take a blank fragment for a call
			choice.Get("delta").Drop(func(n *tree.Node) bool { return isCallField(n) && len(n.Kids()) > 0 })
		}
		if c.strict {
			choice.Get("logprobs").SetJSON("null")
			choice.Get("message").Delete("audio")
			choice.Get("delta").Delete("audio")
			choice.Get("delta").Delete("token_id", "token_ids")
			choice.Delete("token_id", "token_ids")
			c.gatherUnknown(choice.Get("delta"))
			unknown = append(unknown, c.deferUnknown(choice.Get("delta"))...)
		}
	}
	c.number(root, f)
	waits := f.Role&(dialect.ToolCall|dialect.Terminal|dialect.Error) != 0 || len(choices.Kids()) == 0 && root.Get("usage").Kind() != 0
	if !c.Streamed || !waits {
		return append([]*entry{{root: root}}, unknown...)
	}
	rest := &entry{root: root, gated: true, late: true}
	if f.Role&dialect.Content == 0 || f.Role&dialect.Error != 0 {
		return append(unknown, rest)
	}
	now := root.Clone()
	now.Delete("usage")
	for choice := range now.Each("choices") {
		choice.Put("finish_reason", "null")
		choice.Delete("native_finish_reason", "stop_reason")
		if choice.Get("delta").Kind() == 0 {
			choice.Delete("delta")
			choice.Get("message").Rename("delta")
		}
		choice.Delete("message")
		choice.Get("delta").Delete("tool_calls", "function_call")
	}
	for choice := range choices.Each() {
		choice.Delete("text")
		for _, key := range []string{"delta", "message"} {
			choice.Get(key).Drop(func(n *tree.Node) bool { return !isCallField(n) })
		}
	}
	return slices.Concat([]*entry{{root: now}}, unknown, []*entry{rest})
}

func isCallField(n *tree.Node) bool { return n.Key == "tool_calls" || n.Key == "function_call" }

// number gives each fragment the index of the call to which the generation took it
// to belong, so that the client puts together the calls that were validated.
func (c *chat) number(root *tree.Node, f *dialect.Frame) {
	calls := map[int]string{}
	for _, fragment := range f.Fragments {
		calls[fragment.Span.From] = fragment.Call
	}
	for choice := range root.Each("choices") {
		for _, message := range []*tree.Node{choice.Get("delta"), choice.Get("message")} {
			if fragments := message.Get("tool_calls"); len(fragments.Kids()) > 0 {
				message.Delete("function_call")
				for _, fragment := range fragments.Kids() {
					if call := calls[fragment.From]; call != "" && message.Key == "delta" {
						fragment.Put("index", call)
						if fragment.Get("type").Text() == "" && fragment.Get("function", "name").Text() != "" {
							fragment.Put("type", `"function"`) // SDKs need it
						}
					}
				}
			}
		}
	}
}

// gatherUnknown moves a vendor's own strings in a delta to a chunk at the end.
// They may be pieces of one text, and SDKs join them as such.
func (c *chat) gatherUnknown(delta *tree.Node) {
	delta.Drop(func(n *tree.Node) bool {
		if n.Text() == "" || isLabel(n) || n.Key == "content" || n.Key == "refusal" || slices.Contains(reasoningKeys, n.Key) {
			return false
		}
		key := c.word(n.Key)
		whole := tree.Must(`{` + tree.Quote(key) + `:` + n.String() + `}`)
		if e := (&entry{root: whole, gated: true, late: true}); c.gatherInto(e, key, whole.Kids()[0]) {
			c.later = slices.Insert(c.later, 0, e)
		}
		return true
	})
}

// deferUnknown moves a vendor's own objects and lists in a delta to chunks at the
// end, if they hold text. That, too, may come in pieces.
func (c *chat) deferUnknown(delta *tree.Node) (deferred []*entry) {
	delta.Drop(func(n *tree.Node) bool {
		if !c.Streamed || len(n.Kids()) == 0 || slices.Contains(knownLists, n.Key) {
			return false
		}
		e := &entry{root: tree.Must(`{` + tree.Quote(n.Key) + `:` + n.String() + `}`), gated: true, late: true}
		if c.gatherInside(e, "", e.root); e.gather != nil {
			deferred = append(deferred, e)
		}
		return e.root.Edited() || e.gather != nil
	})
	return deferred
}

var knownLists = []string{"content", "tool_calls", "function_call", "reasoning_details", "annotations"}

var reasoningKeys = []string{"reasoning_content", "reasoning", "reasoning_text"}

// prepare deals with reasoning that a vendor sends under several names.
func (c *chat) prepare(e *entry) bool {
	i := slices.IndexFunc(e.slots, func(s slot) bool { return s.item.kind == event.Reasoning })
	if i >= 0 {
		c.thinking = e.slots[i].item
	}
	for choice := range e.root.Each("choices") {
		message := cmp.Or(choice.Get("delta"), choice.Get("message"))
		var copies []*tree.Node
		for _, key := range reasoningKeys {
			copies = append(copies, message.Get(key))
		}
		for detail := range message.Each("reasoning_details") {
			copies = append(copies, detail.Get("text"), detail.Get("summary"))
			if !c.Streamed {
				e.signBeside(detail, "text")
			} else if signature := detail.Get("signature"); signature.Text() != "" {
				c.cut(event.Reasoning)
				e.signItem(signature, c.thinking)
				c.thinking = nil
			}
		}
		for _, n := range copies {
			switch {
			case n.Text() == "" || n.Mark:
			case !c.Streamed:
				c.repeat(e, n)
			case i >= 0 && n.Text() == e.slots[i].nodes[0].Text():
				n.Mark, e.slots[i].nodes = true, append(e.slots[i].nodes, n)
			case c.strict:
				n.SetText("")
			}
		}
	}
	return true
}

func (c *chat) send(e *entry) {
	if e.gather != nil {
		c.chunk(e.root, "null")
		return
	}
	for choice := range e.root.Each("choices") {
		if delta := choice.Get("delta"); delta.Kind() == '{' && !e.failure {
			c.giveRole(delta)
		}
		if !c.committed {
			choice.Get("delta").Delete("tool_calls", "function_call")
			choice.Get("message").Delete("tool_calls", "function_call")
		}
	}
	if e.root.Get("id").Text() != "" {
		c.latest = e.root
	}
	c.write("", e.root)
}

func (c *chat) delta(it *item, text string) {
	for _, n := range it.places {
		n.SetText(text)
	}
	delta := it.places[0]
	for delta != nil && delta.Key != "delta" {
		delta = delta.Parent()
	}
	if delta == nil {
		delta = tree.Must(`{"content":` + tree.Quote(text) + `}`)
	} else {
		delta = delta.Clone()
		keepOnly(delta, it.places)
	}
	c.chunk(delta, "null")
}

// keepOnly cuts a copy of a delta down to some places and what says what they are,
// and reports whether any is inside it.
func keepOnly(n *tree.Node, places []*tree.Node) (kept bool) {
	if slices.ContainsFunc(places, func(place *tree.Node) bool { return place.From == n.From }) {
		return true
	}
	n.Drop(func(kid *tree.Node) bool {
		inside := keepOnly(kid, places)
		kept = kept || inside
		return !inside && kid.Key != "type" && kid.Key != "index" && kid.Key != "format"
	})
	return kept
}

// giveRole makes the first delta have a role, without which SDKs put no message together.
func (c *chat) giveRole(delta *tree.Node) {
	if !c.hasRole && delta.Get("role").Text() == "" {
		delta.Put("role", `"assistant"`)
	}
	c.hasRole = true
}

// chunk writes a delta in the provider's envelope.
func (c *chat) chunk(delta *tree.Node, finish string) {
	if c.latest == nil {
		c.latest = tree.Must(fmt.Sprintf(`{"id":"chatcmpl-%s","created":%d,"model":%s}`, c.ID, time.Now().Unix(), tree.Quote(c.Model)))
	}
	c.giveRole(delta)
	c.writef("", `{"id":%s,"object":"chat.completion.chunk","created":%d,"model":%s,"choices":[{"index":0,"delta":%s,"logprobs":null,"finish_reason":%s}]}`,
		c.latest.Get("id"), c.latest.Get("created").Int(), tree.Quote(c.latest.Get("model").Text()), delta, finish)
}

func (c *chat) block(notice string) {
	c.chunk(tree.Must(`{"content":`+tree.Quote(notice)+`}`), "null")
	c.chunk(tree.Must(`{}`), `"content_filter"`)
	c.writef("", done)
}

func (c *chat) fail(body *tree.Node) { c.write("", body) }
