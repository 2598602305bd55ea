package dialect_test

import "fmt"

func blockStart(index int, fields string) string {
	return fmt.Sprintf(`{'type':'content_block_start','index':%d,'content_block':{%s}}`, index, fields)
}

func blockDelta(index int, key, text string) string {
	return fmt.Sprintf(`{'type':'content_block_delta','index':%d,'delta':{'%s':'%s'}}`, index, key, text)
}

func blockStop(index int) string {
	return fmt.Sprintf(`{'type':'content_block_stop','index':%d}`, index)
}

func stopReason(word string) string {
	return `{'type':'message_delta','delta':{'stop_reason':'` + word + `'},'usage':{'output_tokens':9,'input_tokens':null}}`
}

const (
	messageStart = `{'type':'message_start','message':{'id':'msg_1','content':[],'usage':{'input_tokens':5,'output_tokens':1}}}`
	messageStop  = `{'type':'message_stop'}`
	overloaded   = "event: error\ndata: {'type':'error','error':{'type':'overloaded_error','message':'SECRET'}}\n\n"
)

var (
	textBlock = events(messageStart, blockStart(0, `'type':'text','text':'H'`), blockDelta(0, "text", "i"), blockStop(0))
	toolStart = blockStart(1, `'type':'tool_use','id':'a','name':'f','input':{}`)
	endTurn   = events(stopReason("end_turn"), messageStop)
)

var anthropicStreams = []stream{
	{name: "text", body: textBlock + events(`{'type':'ping'}`, `{'type':'novel','delta':3}`) + endTurn, verdict: "completed", content: "text:Hi"},
	{name: "no message_stop", body: textBlock + events(stopReason("end_turn")), verdict: "incomplete/no_terminal", content: "text:Hi"},
	{name: "no stop reason", body: textBlock + events(messageStop), verdict: "incomplete/no_terminal", content: "text:Hi"},
	{name: "stop reason too late", body: events(messageStop, stopReason("end_turn")), verdict: "incomplete/no_terminal"},
	{name: "open block", body: events(messageStart, toolStart) + endTurn, verdict: "incomplete/no_terminal", content: "f#a()"},
	{name: "pause", body: events(stopReason("pause_turn"), messageStop), verdict: "incomplete/pause_turn"},
	{name: "context window", body: events(stopReason("model_context_window_exceeded"), messageStop), verdict: "incomplete/length"},
	{name: "schema", body: events(stopReason("schema_enforcement_failed"), messageStop), verdict: "failed/provider_error"},
	{name: "error in a call", body: textBlock + events(toolStart, blockDelta(1, "partial_json", "[1")) + overloaded, verdict: "failed/provider_error", content: "text:Hi f#a([1)"},
	{name: "error after the stop", body: endTurn + overloaded, verdict: "failed/provider_error"},
	{name: "broken before the stop", body: events(stopReason("end_turn")), broken: true, verdict: "incomplete/interrupted"},
	{name: "broken after the stop", body: endTurn, broken: true, verdict: "completed"},
	{name: "no parameters", body: events(toolStart, blockDelta(1, "partial_json", ""), blockStop(1)) + endTurn, verdict: "completed", content: "f#a({})"},
	{name: "input in the start", body: events(blockStart(0, `'type':'tool_use','name':'f','input':{'n':1.0}`), blockStop(0)) + endTurn, verdict: "completed", content: "f#({'n':1.0})"},
	{name: "two calls under one index", verdict: "completed", content: "f#a({}) g#b({})",
		body: events(toolStart, blockStop(1), blockStart(1, `'type':'tool_use','id':'b','name':'g','input':{}`), blockStop(1)) + endTurn},
	{name: "server tool", body: events(blockStart(0, `'type':'server_tool_use','name':'f'`), blockDelta(0, "partial_json", "{"), blockStop(0)) + endTurn, verdict: "completed"},
	{name: "delta after its block", body: textBlock + events(blockDelta(0, "text", "SECRET")) + endTurn, verdict: "fault/malformed_event", content: "text:Hi"},
	{name: "arguments in a text block", body: events(blockStart(0, `'type':'text'`), blockDelta(0, "partial_json", "{}")), verdict: "fault/malformed_event"},
	{name: "two messages", body: textBlock + textBlock + endTurn, verdict: "fault/malformed_event", content: "text:Hi"},
	{name: "not streamed", verdict: "completed", content: "reasoning:Hm text:Hi f#a({'n':1})",
		body: `{'type':'message','stop_reason':'tool_use','content':[{'type':'thinking','thinking':'Hm'},{'type':'text','text':'Hi'},{'type':'tool_use','id':'a','name':'f','input':{'n':1}}]}`},
	{name: "error body", body: `{'type':'error','error':{'type':'api_error','message':'SECRET'}}`, verdict: "failed/provider_error"},
}
