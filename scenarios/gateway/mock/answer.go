package mock

import (
	"fmt"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// Answer is what a model says, in any dialect. It reports 30 tokens of usage.
type Answer struct {
	// Text has the deltas.
	Text []string
	// Tool, if set, is called with Arguments.
	Tool, Arguments string
	// Length ends it at the token limit, and Cut leaves out its ending.
	Length, Cut bool
}

// In returns the body of a response.
func (a Answer) In(name dialect.Name, streamed bool) string {
	build := map[dialect.Name]func() (body, ending []string, whole string){
		dialect.OpenAIChat: a.chat, dialect.OpenAIResponses: a.responses, dialect.Anthropic: a.anthropic, dialect.Gemini: a.gemini,
	}
	body, ending, whole := build[name]()
	switch {
	case !streamed && a.Cut:
		return whole[:len(whole)-3]
	case !streamed:
		return whole
	case !a.Cut:
		body = append(body, ending...)
	}
	return strings.Join(body, "\n\n") + "\n\n"
}

func (a Answer) text() string { return rig.Quote(strings.Join(a.Text, "")) }

func (a Answer) halves() []string {
	return []string{rig.Quote(a.Arguments[:len(a.Arguments)/2]), rig.Quote(a.Arguments[len(a.Arguments)/2:])}
}

func (a Answer) finish(plain, tool, length string) string {
	if a.Length {
		return length
	} else if a.Tool != "" {
		return tool
	}
	return plain
}

func named(kind, format string, args ...any) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q", kind) + fmt.Sprintf(format, args...) + "}"
}

func (a Answer) chat() (body, ending []string, whole string) {
	const usage = `"usage":{"prompt_tokens":20,"completion_tokens":10,"total_tokens":30}`
	const head = `{"id":"chatcmpl-1","object":"chat.completion%s","created":1,"model":"m","choices":[%s]%s}`
	chunk := func(delta, finish string) string {
		return "data: " + fmt.Sprintf(head, ".chunk", `{"index":0,"delta":`+delta+`,"finish_reason":`+finish+`}`, "")
	}
	body = []string{chunk(`{"role":"assistant","content":""}`, "null")}
	for _, text := range a.Text {
		body = append(body, chunk(`{"content":`+rig.Quote(text)+`}`, "null"))
	}
	calls := ""
	if a.Tool != "" {
		const call = `"tool_calls":[{%s"id":"call_1","type":"function","function":{"name":%q,"arguments":%s}}]`
		body = append(body, chunk("{"+fmt.Sprintf(call, `"index":0,`, a.Tool, `""`)+"}", "null"))
		for _, half := range a.halves() {
			body = append(body, chunk(`{"tool_calls":[{"index":0,"function":{"arguments":`+half+`}}]}`, "null"))
		}
		calls = "," + fmt.Sprintf(call, "", a.Tool, rig.Quote(a.Arguments))
	}
	finish := a.finish(`"stop"`, `"tool_calls"`, `"length"`)
	return body, []string{chunk("{}", finish), "data: " + fmt.Sprintf(head, ".chunk", "", ","+usage), "data: [DONE]"},
		fmt.Sprintf(head, "", `{"index":0,"message":{"role":"assistant","content":`+a.text()+calls+`},"finish_reason":`+finish+`}`, ","+usage)
}

func (a Answer) responses() (body, ending []string, whole string) {
	const head = `{"id":"resp_1","object":"response","created_at":1,"model":"m","status":%s,"output":[%s]}`
	emit := func(kind, format string, args ...any) {
		body = append(body, named("response."+kind, fmt.Sprintf(`,"sequence_number":%d,`, len(body))+format, args...))
	}
	emit("created", `"response":`+head, `"in_progress"`, "")
	var items []string
	if len(a.Text) > 0 {
		const item, place = `{"id":"msg_1","type":"message","role":"assistant","status":%q,"content":[%s]}`, `"item_id":"msg_1","output_index":0,"content_index":0,`
		part := func(text string) string { return `{"type":"output_text","text":` + text + `,"annotations":[]}` }
		emit("output_item.added", `"output_index":0,"item":`+item, "in_progress", "")
		emit("content_part.added", place+`"part":%s`, part(`""`))
		for _, text := range a.Text {
			emit("output_text.delta", place+`"delta":%s`, rig.Quote(text))
		}
		if items = append(items, fmt.Sprintf(item, "completed", part(a.text()))); !a.Cut || a.Tool != "" {
			emit("output_text.done", place+`"text":%s`, a.text())
			emit("content_part.done", place+`"part":%s`, part(a.text()))
			emit("output_item.done", `"output_index":0,"item":%s`, items[0])
		}
	}
	if at := len(items); a.Tool != "" {
		const item = `{"id":"fc_1","type":"function_call","call_id":"call_1","name":%q,"arguments":%s}`
		emit("output_item.added", `"output_index":%d,"item":`+item, at, a.Tool, `""`)
		for _, half := range a.halves() {
			emit("function_call_arguments.delta", `"item_id":"fc_1","output_index":%d,"delta":%s`, at, half)
		}
		emit("function_call_arguments.done", `"item_id":"fc_1","output_index":%d,"arguments":%s`, at, rig.Quote(a.Arguments))
		items = append(items, fmt.Sprintf(item, a.Tool, rig.Quote(a.Arguments)))
		emit("output_item.done", `"output_index":%d,"item":%s`, at, items[at])
	}
	status := a.finish(`"completed"`, `"completed"`, `"incomplete","incomplete_details":{"reason":"max_output_tokens"}`)
	whole = fmt.Sprintf(head, status+`,"usage":{"input_tokens":20,"output_tokens":10,"total_tokens":30}`, strings.Join(items, ","))
	emit(a.finish("completed", "completed", "incomplete"), `"response":%s`, whole)
	return body[:len(body)-1], body[len(body)-1:], whole
}

func (a Answer) anthropic() (body, ending []string, whole string) {
	const head = `{"id":"msg_1","type":"message","role":"assistant","model":"m","content":[%s],"stop_reason":%s,"usage":{"input_tokens":20,"output_tokens":%d}}`
	body = []string{named("message_start", `,"message":`+head, "", "null", 1)}
	var blocks []string
	if len(a.Text) > 0 {
		body = append(body, named("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`))
		for _, text := range a.Text {
			body = append(body, named("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":%s}`, rig.Quote(text)))
		}
		body, blocks = append(body, named("content_block_stop", `,"index":0`)), []string{`{"type":"text","text":` + a.text() + `}`}
	}
	if at := len(blocks); a.Tool != "" {
		const block = `{"type":"tool_use","id":"call_1","name":%q,"input":%s}`
		body = append(body, named("content_block_start", `,"index":%d,"content_block":`+block, at, a.Tool, "{}"))
		for _, half := range a.halves() {
			body = append(body, named("content_block_delta", `,"index":%d,"delta":{"type":"input_json_delta","partial_json":%s}`, at, half))
		}
		body, blocks = append(body, named("content_block_stop", `,"index":%d`, at)), append(blocks, fmt.Sprintf(block, a.Tool, a.Arguments))
	}
	finish := a.finish(`"end_turn"`, `"tool_use"`, `"max_tokens"`)
	return body, []string{named("message_delta", `,"delta":{"stop_reason":%s},"usage":{"output_tokens":10}`, finish), named("message_stop", "")},
		fmt.Sprintf(head, strings.Join(blocks, ","), finish, 10)
}

func (a Answer) gemini() (body, ending []string, whole string) {
	const head = `{"candidates":[{"content":{"parts":[%s],"role":"model"},%s"index":0}],%s"modelVersion":"m","responseId":"r1"}`
	var parts []string
	for _, text := range a.Text {
		body, parts = append(body, "data: "+fmt.Sprintf(head, `{"text":`+rig.Quote(text)+`}`, "", "")), []string{`{"text":` + a.text() + `}`}
	}
	if a.Tool != "" {
		call := fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s},"thoughtSignature":"c2lnbmVk"}`, a.Tool, a.Arguments)
		body, parts = append(body, "data: "+fmt.Sprintf(head, call, "", "")), append(parts, call)
	}
	finish, usage := `"finishReason":`+a.finish(`"STOP"`, `"STOP"`, `"MAX_TOKENS"`)+",", `"usageMetadata":{"totalTokenCount":30},`
	return body, []string{"data: " + fmt.Sprintf(head, `{"text":""}`, finish, usage)}, fmt.Sprintf(head, strings.Join(parts, ","), finish, usage)
}

// Ask returns the path and the body of a request in a dialect, with further fields.
func Ask(name dialect.Name, streamed bool, text, fields string) (path, body string) {
	if fields != "" {
		fields = "," + fields
	}
	text = rig.Quote(text)
	head := fmt.Sprintf(`{"model":"m","stream":%t`, streamed)
	switch name {
	case dialect.OpenAIResponses:
		return "/v1/responses", head + `,"input":` + text + fields + "}"
	case dialect.Gemini:
		path = map[bool]string{false: "generateContent", true: "streamGenerateContent?alt=sse"}[streamed]
		return "/v1beta/models/m:" + path, `{"contents":[{"role":"user","parts":[{"text":` + text + `}]}]` + fields + "}"
	case dialect.Anthropic:
		path = "/v1/messages"
	default:
		path = "/v1/chat/completions"
	}
	return path, head + `,"messages":[{"role":"user","content":` + text + `}]` + fields + "}"
}
