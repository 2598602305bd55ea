package dialect_test

import "fmt"

func typed(kind, fields string) string { return `{'type':'response.` + kind + `',` + fields + `}` }
func textDelta(text string) string     { return typed("output_text.delta", `'delta':'`+text+`'`) }
func textDone(text string) string      { return typed("output_text.done", `'text':'`+text+`'`) }
func itemDone(item string) string      { return typed("output_item.done", `'item':`+item) }
func argsDelta(text string) string {
	return typed("function_call_arguments.delta", `'delta':'`+text+`'`)
}
func numbered(n int, e string) string { return fmt.Sprintf(`{'sequence_number':%d,%s`, n, e[1:]) }

func completed(items string) string {
	return typed("completed", `'response':{'status':'completed','output':[`+items+`]}`)
}

func message(text string) string {
	return `{'type':'message','content':[{'type':'output_text','text':'` + text + `'}]}`
}

func function(id, arguments string) string {
	return `{'type':'function_call','call_id':'` + id + `','name':'f','arguments':'` + arguments + `'}`
}

var (
	created   = typed("created", `'response':{'id':'resp_1'}`)
	callAdded = typed("output_item.added", `'item':`+function("a", ""))
)

var responsesStreams = []stream{
	{name: "done is no ending", body: events(textDelta("Hi"), textDone("Hi"), itemDone(message("Hi")), done), verdict: "incomplete/no_terminal", content: "text:Hi"},
	{name: "filter", body: events(typed("incomplete", `'response':{'incomplete_details':{'reason':'content_filter'}}`)), verdict: "incomplete/refused"},
	{name: "incomplete against its status", body: events(typed("incomplete", `'response':{'status':'completed'}`)), verdict: "incomplete/incomplete"},
	{name: "completed against its status", body: events(typed("completed", `'response':{'status':'cancelled'}`)), verdict: "incomplete/cancelled"},
	{name: "flat error", body: events(`{'type':'error','code':'server_error','message':'SECRET'}`, completed("")), verdict: "failed/provider_error"},
	{name: "failed", body: events(typed("failed", `'response':{'error':{'code':'x','message':'SECRET'}}`)), verdict: "failed/provider_error"},
	{name: "broken after the end", body: events(completed("")), broken: true, verdict: "completed"},
	{name: "broken before the end", body: events(created), broken: true, verdict: "incomplete/interrupted"},
	{name: "text after the end", body: events(completed(""), textDelta("Hi")), verdict: "fault/malformed_event"},
	{name: "two responses", body: events(created, textDelta("Hi"), created), verdict: "fault/malformed_event", content: "text:Hi"},

	{name: "repeated numbers", verdict: "completed", content: "text:haha",
		body: events(numbered(0, created), numbered(1, textDelta("ha")), numbered(0, created), numbered(1, textDelta("ha")), numbered(2, textDelta("ha")), numbered(3, completed("")))},
	{name: "constant number", verdict: "completed", content: "text:haha",
		body: events(numbered(0, created), numbered(0, textDelta("ha")), numbered(0, textDelta("ha")), numbered(0, completed("")))},
	{name: "gap that held text", verdict: "incomplete/gap", content: "text:ac",
		body: events(numbered(0, textDelta("a")), numbered(2, textDelta("c")), numbered(3, completed(message("abc"))))},
	{name: "gap that held none", verdict: "completed", content: "text:ac",
		body: events(numbered(0, textDelta("a")), numbered(2, textDelta("c")), numbered(3, completed(message("ac"))))},
	{name: "gap and no snapshot", body: events(numbered(0, textDelta("a")), numbered(2, completed(""))), verdict: "incomplete/gap", content: "text:a"},
	{name: "resumed inside the text", body: events(numbered(7, textDelta("b")), numbered(8, completed(message("ab")))), verdict: "incomplete/gap", content: "text:b"},
	{name: "first item lost", body: events(textDelta("b"), textDone("b"), completed(message("a")+","+message("b"))), verdict: "incomplete/gap", content: "text:b"},
	{name: "delta twice", body: events(textDelta("a"), textDelta("a"), textDone("a"), completed("")), verdict: "incomplete/gap", content: "text:aa"},
	{name: "end filled in", body: events(textDelta("a"), textDone("ab"), completed(message("ab")+","+message("c"))), verdict: "completed", content: "text:abc"},
	{name: "split pair", body: events(textDelta(`\ud83d`), textDelta(`\ude00`), textDone("😀"), completed(message("😀"))), verdict: "completed", content: "text:😀"},
	{name: "snapshot in other places", body: events(typed("output_text.delta", `'output_index':3,'delta':'Hi'`), completed(message("Hi"))), verdict: "completed", content: "text:Hi"},
	{name: "items without deltas or indexes", verdict: "completed", content: "text:abc f#a([1]) f#b([2])",
		body: events(itemDone(message("a")), itemDone(function("a", "[1]")), itemDone(message("b")), itemDone(message("b")),
			textDelta("c"), itemDone(function("b", "[2]")), itemDone(message("c")), completed(""))},

	{name: "arguments spaced anew", body: events(callAdded, argsDelta("[1, 2]"), itemDone(function("a", "[1,2]")), completed(function("a", "[1,2]"))), verdict: "completed", content: "f#a([1, 2])"},
	{name: "arguments lost a digit", body: events(callAdded, argsDelta("[1"), argsDelta("]"), completed(function("a", "[10]"))), verdict: "incomplete/gap", content: "f#a([1])"},
	{name: "first call lost", body: events(itemDone(function("b", "{}")), completed(function("a", "{}")+","+function("b", "{}"))), verdict: "incomplete/gap", content: "f#b({})"},
	{name: "call only announced", body: events(callAdded, completed("")), verdict: "incomplete/broken_arguments", content: "f#a()"},
	{name: "call marked incomplete", body: events(completed(`{'type':'function_call','name':'f','status':'incomplete'}`)), verdict: "incomplete/broken_arguments", content: "f#()"},
	{name: "call named late", body: events(argsDelta("{}"), itemDone(function("a", "{}")), completed("")), verdict: "completed", content: "f#a({})"},
	{name: "free text", verdict: "completed", content: `sh#a('ls \'x\'\n')`,
		body: events(typed("custom_tool_call_input.delta", `'delta':'ls \''`), itemDone(`{'type':'custom_tool_call','call_id':'a','name':'sh','input':'ls \'x\'\n'}`), completed(""))},
	{name: "empty free text", body: events(completed(`{'type':'custom_tool_call','name':'sh','input':''}`)), verdict: "completed", content: "sh#('')"},
	{name: "other client calls", verdict: "completed",
		content: `computer_call#a({'x':1.0}) shell_call#b({'commands':['ls']}) apply_patch_call#c({'path':'p'}) mcp_approval_request#d({'server_label':'s','name':'n','arguments':'{}'})`,
		body: events(completed(`{'type':'computer_call','call_id':'a','action':{'x':1.0}},{'type':'shell_call','call_id':'b','action':{'commands':['ls']}},` +
			`{'type':'apply_patch_call','call_id':'c','operation':{'path':'p'}},{'type':'mcp_approval_request','id':'d','server_label':'s','name':'n','arguments':'{}'}`))},
	{name: "calls that the provider runs", verdict: "completed",
		body: events(completed(`{'type':'mcp_call','name':'f','arguments':'{}'},{'type':'shell_call','action':{},'environment':{'type':'container_reference'}}`))},

	{name: "not streamed", verdict: "completed", content: "reasoning:Hm text:Hi f#a({})",
		body: `{'object':'response','status':'completed','error':null,'output':[{'type':'reasoning','summary':[{'text':'Hm'}]},` + message("Hi") + "," + function("a", "{}") + `]}`},
	{name: "not streamed and queued", body: `{'object':'response','status':'queued','output':[]}`, verdict: "incomplete/queued"},
}
