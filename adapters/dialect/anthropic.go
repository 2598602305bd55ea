package dialect

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/strictjson"
)

var anthropicWords = map[string]outcome{
	"end_turn": success, "tool_use": success, "stop_sequence": success,
	"max_tokens": tokenLimit, "model_context_window_exceeded": tokenLimit,
	"refusal":                   refusal,
	"schema_enforcement_failed": failure,
}

// anthropic reads Anthropic's messages.
type anthropic struct {
	*answer
	open map[int64]*block
}

// block is an open content block.
type block struct {
	text, thinking, call buffer
	// foreign marks a block that is no part of the answer, such as the call or
	// the result of a tool that the provider runs.
	foreign bool
	// input is what a call began with. It counts unless deltas replace it.
	input string
}

func newAnthropic(a *answer) grammar { return &anthropic{answer: a, open: map[int64]*block{}} }

func (*anthropic) done() {}

func (m *anthropic) read(e value) {
	switch string(e.get("type").tagOr(m.frame.Name)) {
	case "content_block_delta":
		m.delta(m.open[e.get("index").index()], e.get("delta"))
	case "content_block_start":
		m.start(e.get("index").index(), e.get("content_block"))
	case "content_block_stop":
		m.stop(e.get("index").index())
	case "message_start":
		m.message(e.get("message"))
	case "message_delta":
		m.finishWith(e.get("delta").get("stop_reason"), anthropicWords)
		m.mergeUsage(e.get("usage"))
	case "message":
		m.message(e)
		m.end()
	case "message_stop":
		m.end()
	case "error":
		m.fail(e)
	}
}

// message reads the start of a stream, or a whole response.
func (m *anthropic) message(message value) {
	if len(m.items) > 0 || m.final {
		m.malformed("begins a second message")
	}
	m.setID(message, "id")
	m.mergeUsage(message.get("usage"))
	m.finishWith(message.get("stop_reason"), anthropicWords)
	for content := range message.get("content").each() {
		b := m.begin(content)
		m.closeBlock(b, content.get("input").span())
	}
}

func (m *anthropic) end() {
	m.terminal, m.final = m.finish != "", true
	m.frame.Role |= Terminal
	if len(m.open) > 0 {
		m.spoil(domain.NoTerminal, "a block was never closed")
	}
}

func (m *anthropic) start(index int64, content value) {
	if m.open[index] != nil {
		m.spoil(domain.NoTerminal, "a block was never closed")
		m.stop(index)
	}
	m.open[index] = m.begin(content)
	m.track(len(m.open))
}

func (m *anthropic) begin(content value) *block {
	b := &block{text: buffer{kind: event.Text}, thinking: buffer{kind: event.Reasoning}, call: buffer{kind: event.ToolCall}}
	switch string(content.get("type").tag()) {
	case "text":
		m.add(&b.text, content.get("text"))
	case "thinking":
		m.add(&b.thinking, content.get("thinking"))
	case "tool_use":
		m.identify(&b.call, content.get("id").text(), content.get("name").text())
		b.input = content.get("input").arguments()
	case "":
		m.malformed("has a block without a type")
	default:
		b.foreign = true
	}
	return b
}

func (m *anthropic) delta(b *block, delta value) {
	if b == nil {
		m.malformed("adds to a block that is not open")
		return
	}
	if b.foreign {
		return
	}
	m.add(&b.text, delta.get("text"))
	m.add(&b.thinking, delta.get("thinking"))
	if input := delta.get("partial_json"); input.exists() {
		text := input.arguments()
		if strictjson.Blank(text) && (b.input != "" || b.call.item == "") {
			m.frame.Role |= ToolCall
			return
		}
		if b.call.item == "" {
			m.malformed("has arguments outside a tool call")
		}
		b.input = ""
		m.frame.Role |= ToolCall
		m.write(&b.call, text, input.span())
	}
}

func (m *anthropic) stop(index int64) {
	if b := m.open[index]; b != nil {
		m.closeBlock(b, Span{})
		delete(m.open, index)
	}
}

func (m *anthropic) closeBlock(b *block, input Span) {
	m.write(&b.call, b.input, input)
	m.close(&b.thinking)
	m.close(&b.text)
	m.close(&b.call)
}

// mergeUsage lets later counts replace earlier ones, and keeps the others.
func (m *anthropic) mergeUsage(usage value) {
	var earlier, later map[string]jsontext.Value
	if len(usage.raw()) > maxUsage || json.Unmarshal(usage.raw(), &later) != nil {
		return
	}
	if json.Unmarshal(m.usage, &earlier) == nil {
		for key, count := range earlier {
			if now, ok := later[key]; !ok || now.Kind() == 'n' {
				later[key] = count
			}
		}
	}
	if merged, err := json.Marshal(later, json.Deterministic(true)); err == nil && len(merged) <= maxUsage {
		m.usage = merged
	}
}
