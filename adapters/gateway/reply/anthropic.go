package reply

import (
	"slices"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain/event"
)

const (
	blockStart = "content_block_start"
	blockDelta = "content_block_delta"
	blockStop  = "content_block_stop"
)

// anthropic writes Anthropic's messages.
type anthropic struct {
	*Reply
	// calls has the blocks that are the client's tool calls. The value says that
	// deltas have replaced the input with which the block began.
	calls    map[int64]bool
	thinking *item
	gaps     gaps

	// What the client has seen: the start, a number of blocks, and the type of the
	// last one if it is open.
	started bool
	blocks  int64
	open    string
}

// gaps are the indexes of tool calls that were left out, in order. SDKs take an index
// for a position, so those after them move up.
type gaps []int64

func (g *gaps) leave(index *tree.Node) {
	if at, found := slices.BinarySearch(*g, index.Int()); index != nil && !found {
		*g = slices.Insert(*g, at, index.Int())
	}
}

func (g gaps) close(index *tree.Node) {
	if before, _ := slices.BinarySearch(g, index.Int()); before > 0 {
		index.SetInt(index.Int() - int64(before))
	}
}

func (a *anthropic) split(root *tree.Node, f *dialect.Frame) []*entry {
	e, index := &entry{root: root, gated: f.Role&(dialect.Terminal|dialect.ToolCall) != 0}, root.Get("index").Int()
	switch kind := typeOf(root, f); kind {
	case "ping":
		if len(a.queue) > 0 {
			return nil
		}
	case blockStart:
		a.closeGathers()
		if a.thinking = nil; root.Get("content_block", "type").Text() != "tool_use" {
			delete(a.calls, index)
			break
		}
		if a.calls == nil {
			a.calls = map[int64]bool{}
		}
		if e.call, a.calls[index] = true, false; root.Get("content_block", "input") != nil {
			root.Get("content_block", "input").Mark = true
		}
	case blockDelta, blockStop:
		if _, e.call = a.calls[index]; e.call && strings.TrimSpace(root.Get("delta", "partial_json").Text()) != "" {
			a.calls[index] = true
		}
		if kind == blockStop {
			a.closeGathers()
		}
	}
	return []*entry{e}
}

func (a *anthropic) prepare(e *entry) bool {
	for _, s := range e.slots {
		if s.item.kind == event.Reasoning {
			a.thinking = s.item
		}
	}
	for _, path := range [][]string{{"content"}, {"message", "content"}, {"content_block"}} {
		for block := range e.root.Each(path...) {
			e.signBeside(block, "thinking")
		}
	}
	if e.root.Get("type").Text() != blockDelta {
		return true
	}
	delta := e.root.Get("delta")
	e.signItem(delta.Get("signature"), a.thinking)
	if e.call || !a.strict {
		return true
	}
	for _, n := range delta.Kids() {
		if n.Text() != "" && !n.Mark && !isLabel(n) && len(e.slots) == 0 {
			return a.gatherInto(e, e.root.Get("index").String()+n.Key, n)
		}
	}
	return true
}

func (a *anthropic) send(e *entry) {
	root := e.root
	kind, index := root.Get("type").Text(), root.Get("index")
	switch {
	case e.call && !a.committed:
		a.gaps.leave(index)
		return
	case e.call && kind == blockStart && a.calls[index.Int()]:
		root.Get("content_block", "input").SetJSON("{}")
	case !a.committed:
		for _, content := range []*tree.Node{root.Get("content"), root.Get("message", "content")} {
			content.Drop(func(block *tree.Node) bool { return block.Get("type").Text() == "tool_use" })
		}
		a.gaps.close(index)
	}
	switch kind {
	case "message_start":
		a.started, a.blocks = true, int64(len(root.Get("message", "content").Kids()))
	case blockStart:
		a.blocks, a.open = index.Int()+1, root.Get("content_block", "type").Text()
	case blockStop:
		a.open = ""
	}
	if e.failure {
		kind = "error"
	}
	a.write(kind, root)
}

func (a *anthropic) delta(it *item, text string) {
	key := "text"
	if it.kind == event.Reasoning {
		key = "thinking"
	}
	a.add(it.carrier.Get("index").Int(), key, text)
}

func (a *anthropic) add(index int64, key, text string) {
	a.writef(blockDelta, `{"type":%q,"index":%d,"delta":{"type":"%s_delta",%[3]q:%s}}`, blockDelta, index, key, tree.Quote(text))
}

func (a *anthropic) block(notice string) {
	if !a.started {
		a.writef("message_start", `{"type":"message_start","message":{"id":"msg_%s","type":"message","role":"assistant","model":%s,`+
			`"content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":0,"output_tokens":0}}}`, a.ID, tree.Quote(a.Model))
	}
	stop := func() { a.writef(blockStop, `{"type":%q,"index":%d}`, blockStop, a.blocks-1) }
	if a.open != "text" {
		if a.open != "" {
			stop()
		}
		a.writef(blockStart, `{"type":%q,"index":%d,"content_block":{"type":"text","text":""}}`, blockStart, a.blocks)
		a.blocks++
	}
	a.add(a.blocks-1, "text", notice)
	stop()
	a.writef("message_delta", `{"type":"message_delta","delta":{"stop_reason":"refusal","stop_sequence":null},"usage":{"output_tokens":0}}`)
	a.writef("message_stop", `{"type":"message_stop"}`)
}

func (a *anthropic) fail(body *tree.Node) { a.write("error", body) }
