package dialect

import (
	"bytes"
	"fmt"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// request is an item of a response that asks the client to act.
type request struct {
	id, name string
	input    string
	from     Span
	freeText bool
	cut      bool
}

// ClientCall reports whether an output item of the Responses API asks the client
// to act, and where in the item its input stands.
func ClientCall(item []byte) (input Span, ok bool) {
	v, err := new(document).parse(item)
	if err != nil {
		return input, false
	}
	c, ok := clientCall(v)
	return c.from, ok
}

// clientCall reads an item as a request, if it is one.
func clientCall(item value) (request, bool) {
	kind := string(item.get("type").tag())
	c := request{name: kind}
	var input value
	switch kind {
	case "function_call":
		c.name, input = item.get("name").text(), item.get("arguments")
	case "custom_tool_call":
		c.name, input, c.freeText = item.get("name").text(), item.get("input"), true
	case "computer_call", "local_shell_call":
		input = item.get("action").or(item.get("actions"))
	case "shell_call":
		// A shell in a container runs at the provider.
		if bytes.HasPrefix(item.get("environment").get("type").tag(), []byte("container")) {
			return c, false
		}
		input = item.get("action")
	case "apply_patch_call":
		input = item.get("operation")
	case "tool_search_call":
		if !item.get("execution").is("client") {
			return c, false
		}
		input = item.get("arguments")
	case "mcp_approval_request":
		c.id = item.get("id").text()
		c.input = fmt.Sprintf(`{"server_label":"%s","name":"%s","arguments":"%s"}`,
			escape(item.get("server_label").text()), escape(item.get("name").text()), escape(item.get("arguments").arguments()))
		return c, true
	default:
		return c, false
	}
	c.id, c.input, c.from = item.get("call_id").text(), input.arguments(), input.span()
	c.cut = item.get("status").is("incomplete")
	return c, true
}

func (r *responses) newCall(freeText bool) *part {
	p := &part{buffer: buffer{kind: event.ToolCall, freeText: freeText}}
	r.calls = append(r.calls, p)
	r.identify(&p.buffer, "", "")
	return p
}

// callOf returns the call to which an event of the given kind belongs. A stream
// that was resumed may name the call only later.
func (r *responses) callOf(e value, kind []byte) *part {
	out := r.output(e, event.ToolCall)
	if out.call == nil {
		out.call = r.newCall(bytes.HasPrefix(kind, []byte("custom")))
	}
	r.frame.Role |= ToolCall
	return out.call
}

// announce returns the call of an output, which is a new one if its id is.
func (r *responses) announce(out *output, c request) *part {
	if c.id == "" || out.call != nil && out.call.callID == "" {
		out.reuse()
	}
	if out.call == nil || c.id != "" && out.call.callID != "" && c.id != out.call.callID {
		if known := r.callByID[c.id]; out.call != nil && known != nil {
			return known
		}
		*out = output{call: r.newCall(c.freeText)}
	}
	r.name(out.call, c)
	return out.call
}

func (r *responses) name(p *part, c request) {
	r.identify(&p.buffer, c.id, c.name)
	if c.id != "" {
		r.callByID[c.id] = p
	}
}

// finishCall takes the provider's last word on a call.
func (r *responses) finishCall(p *part, c request) {
	r.reconcileCall(p, c.input, c.from)
	if c.cut {
		r.spoil(domain.BrokenArguments, "it marked a tool call as incomplete")
	}
	if c.input != "" {
		r.close(&p.buffer)
	}
}

// snapshotCall reads the snapshot's call number n. Its place among the items
// says nothing, since a snapshot may leave some out.
func (r *responses) snapshotCall(n int, c request) {
	p := r.callByID[c.id]
	switch {
	case r.flaw != "":
		return
	case n >= len(r.calls):
		p = r.newCall(c.freeText)
	case c.id == "" || r.calls[n].callID == "" || r.calls[n].callID == c.id:
		p = r.calls[n]
	case p == nil:
		r.lost()
		return
	}
	r.name(p, c)
	r.finishCall(p, c)
}
