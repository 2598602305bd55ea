package dialect

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/strictjson"
)

var chatWords = map[string]outcome{
	"stop": success, "tool_calls": success, "function_call": success,
	"length": tokenLimit, "model_length": tokenLimit, "max_tokens": tokenLimit,
	"max_output_tokens": tokenLimit, "MAX_TOKENS": tokenLimit,
	"content_filter": refusal,
	"error":          failure,
}

// chat reads OpenAI's chat completions and their many imitations. Nothing in
// them closes a buffer: text may follow even a finish reason.
type chat struct {
	*answer
	text, reasoning, refusal buffer

	latest  *chatCall
	byIndex map[int64]*chatCall
	byID    map[chatCallKey]*chatCall
	// freeText holds the calls whose closing quote is due at the finish.
	freeText []*chatCall
}

type chatCallKey struct {
	index int64
	id    string
}

type chatCall struct {
	buffer
	// whole is set if the first fragment had the name and all the arguments.
	whole        bool
	hasArguments bool
	// nextID is an id that came without a name. It begins a call if a name
	// follows; otherwise the vendor gives each fragment an id of its own.
	nextID string
}

func newChat(a *answer) grammar {
	return &chat{
		answer: a,
		text:   buffer{kind: event.Text}, reasoning: buffer{kind: event.Reasoning}, refusal: buffer{kind: event.Refusal},
	}
}

// done is the only point after which no error may come.
func (c *chat) done() { c.final = true }

func (c *chat) read(chunk value) {
	c.setID(chunk, "id")
	c.setUsage(chunk.get("usage"))
	choices := chunk.get("choices")
	if !choices.exists() && (chunk.get("object").is("error") || chunk.get("type").is("error")) {
		c.fail(chunk)
	}
	for choice := range choices.each() {
		if c.first(choice) {
			c.choice(choice)
		}
	}
}

func (c *chat) choice(choice value) {
	if delta := choice.get("delta"); delta.exists() {
		c.message(delta, false)
	} else {
		c.add(&c.text, choice.get("text"))
	}
	if isError(choice.get("error")) {
		c.fail(choice)
	}
	finished := c.finishWith(choice.get("finish_reason"), chatWords)
	if message := choice.get("message"); message.exists() {
		if c.text.item != "" || c.refusal.item != "" || c.latest != nil || !finished && !c.frame.Bare {
			c.frame.Role |= Repeat
		} else {
			c.message(message, true)
		}
	}
	if !finished {
		return
	}
	c.terminal = true
	for _, call := range c.freeText {
		c.close(&call.buffer)
	}
	c.freeText = nil
	// Arguments that were cut before their first byte would read as {}.
	if native := choice.get("native_finish_reason").word(maxWord); chatWords[native] == tokenLimit && c.latest != nil && !c.latest.hasArguments {
		c.spoil(domain.Length, "the model behind it ended with "+native)
	}
}

// message reads a delta, or the whole message of a response that had none.
func (c *chat) message(m value, whole bool) {
	if !whole || c.reasoning.item == "" {
		c.reason(m)
	}
	if content := m.get("content"); content.isArray() {
		c.parts(content)
	} else {
		c.add(&c.text, content)
	}
	c.add(&c.refusal, m.get("refusal"))

	calls := 0
	for fragment := range m.get("tool_calls").each() {
		c.call(fragment, fragment.get("function"), whole)
		calls++
	}
	if calls == 0 {
		c.call(value{}, m.get("function_call"), whole)
	}
}

// reason reads reasoning once, though a vendor may send it under several names.
func (c *chat) reason(m value) {
	if text := m.get("reasoning_content").or(m.get("reasoning")).or(m.get("reasoning_text")); text.isString() && !text.is("") {
		c.add(&c.reasoning, text)
		return
	}
	for detail := range m.get("reasoning_details").objects() {
		c.add(&c.reasoning, detail.get("text").or(detail.get("summary")))
	}
}

func (c *chat) parts(content value) {
	for part := range content.each() {
		switch string(part.get("type").tag()) {
		case "text", "output_text", "":
			c.add(&c.text, part.get("text"))
		case "refusal":
			c.add(&c.refusal, part.get("refusal"))
		case "thinking":
			thinking := part.get("thinking")
			if thinking.isString() {
				c.add(&c.reasoning, thinking)
			}
			for thought := range thinking.objects() {
				c.add(&c.reasoning, thought.get("text"))
			}
		}
	}
}

// call reads a fragment of a tool call, which in a whole message is all of it.
func (c *chat) call(fragment, function value, alone bool) {
	input, custom := function.get("arguments"), fragment.get("custom")
	freeText := custom.exists() && !function.exists()
	if freeText {
		function, input = custom, custom.get("input")
	}
	id, name, text := fragment.get("id").text(), function.get("name").text(), input.arguments()
	if id == "" && name == "" && text == "" {
		return
	}
	whole := name != "" && jsontext.Value(text).IsValid()

	index := fragment.get("index")
	key, call := chatCallKey{index.index(), id}, c.latest
	if index.exists() {
		call = c.byIndex[key.index]
	}
	if known := c.byID[key]; known != nil && call != nil && call.callID != id {
		call = known
	}
	if call != nil && id == "" && name != "" {
		key.id = call.nextID
	}
	if call == nil || alone || call.endsAt(key.id, name, whole) {
		call = c.begin(key, freeText)
		call.whole = whole
	} else if name == "" && id != "" && call.callID != "" && id != call.callID {
		call.nextID = id
	}
	c.latest, c.byIndex[key.index] = call, call
	c.identify(&call.buffer, key.id, name)
	c.write(&call.buffer, text, input.span())
	if fragment.exists() {
		c.frame.Fragments = append(c.frame.Fragments, Fragment{fragment.span(), call.item})
	}
	call.hasArguments = call.hasArguments || !strictjson.Blank(text)
}

// endsAt reports whether a fragment under the call's index begins another call.
func (call *chatCall) endsAt(id, name string, whole bool) bool {
	if name != "" && id != "" && id != cmp.Or(call.callID, id) {
		return true
	}
	// Without ids to tell them apart, only whole calls can be.
	return whole && call.whole && (name != call.name || id == "" && call.callID == "")
}

func (c *chat) begin(key chatCallKey, freeText bool) *chatCall {
	call := &chatCall{buffer: buffer{kind: event.ToolCall, freeText: freeText}}
	if c.byIndex == nil {
		c.byIndex, c.byID = map[int64]*chatCall{}, map[chatCallKey]*chatCall{}
	}
	if key.id != "" {
		c.byID[key] = call
	}
	if freeText {
		c.freeText = append(c.freeText, call)
	}
	return call
}
