package mock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// Answer is what a model says, in any dialect. It reports 30 tokens of usage.
type Answer struct {
	// Text has the deltas.
	Text []string
	// Apart makes each delta a block of its own, in the dialects that have blocks.
	Apart bool
	// Tool, if set, is called with Arguments: once, or Calls times. They come in two
	// halves, or in so many Pieces.
	Tool, Arguments string
	Calls, Pieces   int
	// Padded gives each of OpenAI's deltas an obfuscation of its own, as it does.
	Padded bool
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

func joined(deltas []string) string { return rig.Quote(strings.Join(deltas, "")) }

// Blocks returns the deltas of each block of text.
func (a Answer) Blocks() [][]string {
	if a.Apart {
		return slices.Collect(slices.Chunk(a.Text, 1))
	} else if len(a.Text) == 0 {
		return nil
	}
	return [][]string{a.Text}
}

// CallIDs has an id for each call.
func (a Answer) CallIDs() (ids []string) {
	for i := 0; a.Tool != "" && i < max(1, a.Calls); i++ {
		ids = append(ids, fmt.Sprint("call_", i+1))
	}
	return ids
}

// ArgumentDeltas are the pieces of the arguments, as JSON strings.
func (a Answer) ArgumentDeltas() (quoted []string) {
	for i, n := 0, cmp.Or(a.Pieces, 2); i < n; i++ {
		quoted = append(quoted, rig.Quote(a.Arguments[len(a.Arguments)*i/n:len(a.Arguments)*(i+1)/n]))
	}
	return quoted
}

// padding is the last field of event number n.
func (a Answer) padding(n int) string {
	if !a.Padded {
		return ""
	}
	return `,"obfuscation":"` + "q7XbN0aZkP3uTe"[n%3:3+n%11] + `"`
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
		return "data: " + fmt.Sprintf(head, ".chunk", `{"index":0,"delta":`+delta+`,"finish_reason":`+finish+`}`, a.padding(len(body)))
	}
	body = []string{chunk(`{"role":"assistant","content":""}`, "null")}
	for _, text := range a.Text {
		body = append(body, chunk(`{"content":`+rig.Quote(text)+`}`, "null"))
	}
	var each []string
	for i, id := range a.CallIDs() {
		const call = `{%s"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}`
		index := fmt.Sprintf(`"index":%d,`, i)
		body = append(body, chunk(`{"tool_calls":[`+fmt.Sprintf(call, index, id, a.Tool, `""`)+"]}", "null"))
		for _, piece := range a.ArgumentDeltas() {
			body = append(body, chunk(`{"tool_calls":[{`+index+`"function":{"arguments":`+piece+`}}]}`, "null"))
		}
		each = append(each, fmt.Sprintf(call, "", id, a.Tool, rig.Quote(a.Arguments)))
	}
	calls := ""
	if len(each) > 0 {
		calls = `,"tool_calls":[` + strings.Join(each, ",") + "]"
	}
	finish := a.finish(`"stop"`, `"tool_calls"`, `"length"`)
	return body, []string{chunk("{}", finish), "data: " + fmt.Sprintf(head, ".chunk", "", ","+usage), "data: [DONE]"},
		fmt.Sprintf(head, "", `{"index":0,"message":{"role":"assistant","content":`+joined(a.Text)+calls+`},"finish_reason":`+finish+`}`, ","+usage)
}

func (a Answer) responses() (body, ending []string, whole string) {
	const head = `{"id":"resp_1","object":"response","created_at":1,"model":"m","status":%s,"output":[%s]}`
	emit := func(kind, format string, args ...any) {
		body = append(body, named("response."+kind, fmt.Sprintf(`,"sequence_number":%d,`, len(body))+format, args...))
	}
	emit("created", `"response":`+head, `"in_progress"`, "")
	var items []string
	for at, deltas := range a.Blocks() {
		const item = `{"id":"msg_%d","type":"message","role":"assistant","status":%q,"content":[%s]}`
		place := fmt.Sprintf(`"item_id":"msg_%d","output_index":%d,"content_index":0`, at+1, at)
		part := func(text string) string { return `{"type":"output_text","text":` + text + `,"annotations":[]}` }
		emit("output_item.added", `"output_index":%d,"item":`+item, at, at+1, "in_progress", "")
		emit("content_part.added", `%s,"part":%s`, place, part(`""`))
		for _, text := range deltas {
			emit("output_text.delta", `%s,"delta":%s%s`, place, rig.Quote(text), a.padding(len(body)))
		}
		if items = append(items, fmt.Sprintf(item, at+1, "completed", part(joined(deltas)))); !a.Cut || a.Tool != "" {
			emit("output_text.done", `%s,"text":%s`, place, joined(deltas))
			emit("content_part.done", `%s,"part":%s`, place, part(joined(deltas)))
			emit("output_item.done", `"output_index":%d,"item":%s`, at, items[at])
		}
	}
	for i, id := range a.CallIDs() {
		const item = `{"id":"fc_%d","type":"function_call","call_id":%q,"name":%q,"arguments":%s}`
		at := len(items)
		place := fmt.Sprintf(`"item_id":"fc_%d","output_index":%d`, i+1, at)
		emit("output_item.added", `"output_index":%d,"item":`+item, at, i+1, id, a.Tool, `""`)
		for _, piece := range a.ArgumentDeltas() {
			emit("function_call_arguments.delta", `%s,"delta":%s%s`, place, piece, a.padding(len(body)))
		}
		emit("function_call_arguments.done", `%s,"arguments":%s`, place, rig.Quote(a.Arguments))
		items = append(items, fmt.Sprintf(item, i+1, id, a.Tool, rig.Quote(a.Arguments)))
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
	for at, deltas := range a.Blocks() {
		body = append(body, named("content_block_start", `,"index":%d,"content_block":{"type":"text","text":""}`, at))
		for _, text := range deltas {
			body = append(body, named("content_block_delta", `,"index":%d,"delta":{"type":"text_delta","text":%s}`, at, rig.Quote(text)))
		}
		body, blocks = append(body, named("content_block_stop", `,"index":%d`, at)), append(blocks, `{"type":"text","text":`+joined(deltas)+`}`)
	}
	for _, id := range a.CallIDs() {
		const block = `{"type":"tool_use","id":%q,"name":%q,"input":%s}`
		at := len(blocks)
		body = append(body, named("content_block_start", `,"index":%d,"content_block":`+block, at, id, a.Tool, "{}"))
		for _, piece := range a.ArgumentDeltas() {
			body = append(body, named("content_block_delta", `,"index":%d,"delta":{"type":"input_json_delta","partial_json":%s}`, at, piece))
		}
		body, blocks = append(body, named("content_block_stop", `,"index":%d`, at)), append(blocks, fmt.Sprintf(block, id, a.Tool, a.Arguments))
	}
	finish := a.finish(`"end_turn"`, `"tool_use"`, `"max_tokens"`)
	return body, []string{named("message_delta", `,"delta":{"stop_reason":%s},"usage":{"output_tokens":10}`, finish), named("message_stop", "")},
		fmt.Sprintf(head, strings.Join(blocks, ","), finish, 10)
}

func (a Answer) gemini() (body, ending []string, whole string) {
	const head = `{"candidates":[{"content":{"parts":[%s],"role":"model"},%s"index":0}],%s"modelVersion":"m","responseId":"r1"}`
	var parts []string
	for _, text := range a.Text {
		body = append(body, "data: "+fmt.Sprintf(head, `{"text":`+rig.Quote(text)+`}`, "", ""))
	}
	for _, deltas := range a.Blocks() {
		parts = append(parts, `{"text":`+joined(deltas)+`}`)
	}
	for range a.CallIDs() {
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
