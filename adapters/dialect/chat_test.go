package dialect_test

const done = "[DONE]"

func delta(fields string) string { return `{'choices':[{'index':0,'delta':{` + fields + `}}]}` }
func says(text string) string    { return delta(`'content':'` + text + `'`) }
func calls(list string) string   { return delta(`'tool_calls':[` + list + `]`) }
func finish(word string) string  { return `{'choices':[{'delta':{},'finish_reason':'` + word + `'}]}` }

var (
	hi        = says("Hi")
	stop      = finish("stop")
	chatError = `{'error':{'type':'server_error','message':'SECRET'}}`
)

var chatStreams = []stream{
	{name: "empty body", verdict: "incomplete/no_terminal"},
	{name: "closed early", body: events(says("The refund is "), says("12")), verdict: "incomplete/no_terminal", content: "text:The refund is 12"},
	{name: "empty answer", body: events(stop), verdict: "completed"},
	{name: "empty finish word", body: events(hi, finish(""), done), verdict: "incomplete/no_terminal", content: "text:Hi"},
	{name: "unknown finish word", body: events(hi, finish("eos")), verdict: "incomplete/eos", content: "text:Hi"},
	{name: "unprintable finish word", body: events(finish(`SECRET\u001b[2J`)), verdict: "incomplete/unknown"},
	{name: "length", body: events(finish("model_length")), verdict: "incomplete/length"},
	{name: "filter", body: events(hi, finish("content_filter")), verdict: "incomplete/refused", content: "text:Hi"},
	{name: "refusal before length", body: events(delta(`'refusal':'No'`), finish("length")), verdict: "incomplete/refused", content: "refusal:No"},
	{name: "refusal cut", body: events(delta(`'refusal':'No'`)), verdict: "incomplete/no_terminal", content: "refusal:No"},
	{name: "last finish word counts", body: events(stop, hi, finish("length")), verdict: "incomplete/length", content: "text:Hi"},
	{name: "finish word error", body: events(finish("error")), verdict: "failed/provider_error"},

	{name: "error", body: events(hi, chatError), verdict: "failed/provider_error", content: "text:Hi"},
	{name: "error after the finish", body: events(stop, chatError, done), verdict: "failed/provider_error"},
	{name: "error in a string", body: events(stop, `{'error':'SECRET'}`), verdict: "failed/provider_error"},
	{name: "error in plain text", body: events(stop) + "event: error\ndata: SECRET\n\n", verdict: "failed/provider_error"},
	{name: "error in a choice", body: events(`{'choices':[{'error':{'code':502},'finish_reason':'stop'}]}`), verdict: "failed/provider_error"},
	{name: "error outside a field", body: events(stop) + chatError, verdict: "failed/provider_error"},
	{name: "null error", body: events(`{'error':null,'choices':null}`, stop), verdict: "completed"},
	{name: "error body", body: chatError, verdict: "failed/provider_error"},
	{name: "error body of a framework", body: `{'detail':'SECRET'}`, verdict: "failed/provider_error"},
	{name: "cut in a later error", body: events(stop) + `data: {'err`, verdict: "incomplete/no_terminal"},
	{name: "cut after a later name", body: events(stop) + "event: error\n", verdict: "incomplete/no_terminal"},

	{name: "broken after the finish", body: events(stop), broken: true, verdict: "incomplete/interrupted"},
	{name: "broken after DONE", body: events(stop, done), broken: true, verdict: "completed"},
	{name: "broken after an error", body: events(chatError), broken: true, verdict: "failed/provider_error"},
	{name: "text after DONE", body: events(hi, stop, done, hi, stop), verdict: "fault/malformed_event", content: "text:Hi"},

	{name: "frames without content", verdict: "completed", content: "text:HiHi",
		body: events(hi) + ": ping\n\nretry: 5\n\ndata:\n\nevent: ping\ndata: now\n\n" +
			events(`{'id':'','choices':[]}`, `{'choices':[{'index':0,'content_filter_results':{}}]}`, hi, stop)},
	{name: "several data lines", body: "data: {'choices':\ndata:[{'delta':{'content':'Hi'}}]}\n\n" + events(stop), verdict: "completed", content: "text:Hi"},
	{name: "index after the delta", body: events(`{'choices':[{'delta':{'content':'B'},'finish_reason':'stop','index':1}]}`, hi), verdict: "incomplete/no_terminal", content: "text:Hi"},
	{name: "split characters", body: events(says(`\ud83d`), says("\\ude00\xc3"), says("\xa9"), stop), verdict: "completed", content: "text:😀é"},
	{name: "escaped key", body: events(delta(`'\u0063ontent':'Hi'`), stop), verdict: "completed", content: "text:Hi"},
	{name: "reasoning in details", body: events(delta(`'reasoning_details':[{'summary':'A'},{'data':'x'},{'text':'B'}]`), stop), verdict: "completed", content: "reasoning:AB"},
	{name: "not JSON", body: events(`{SECRET}`, stop), verdict: "fault/malformed_event"},
	{name: "two values", body: events(hi+hi, stop), verdict: "fault/malformed_event"},
	{name: "content of the wrong type", body: events(delta(`'content':{'SECRET':1}`), stop), verdict: "fault/malformed_event"},
	{name: "content twice", body: events(delta(`'content':'A','content':'SECRET'`), stop), verdict: "fault/malformed_event"},

	{name: "arguments go on", verdict: "incomplete/broken_arguments", content: `book#a({'room':1}{'room':2})`,
		body: events(calls(`{'index':0,'id':'a','function':{'name':'book','arguments':'{\'room\':1}'}}`), calls(`{'index':0,'function':{'arguments':'{\'room\':2}'}}`), stop)},
	{name: "arguments stop", body: events(calls(`{'id':'a','function':{'name':'pay','arguments':'{\'n\': 10'}}`), stop), verdict: "incomplete/broken_arguments", content: `pay#a({'n': 10)`},
	{name: "two ids under one index", verdict: "completed", content: "f#a([1]) f#b([2])",
		body: events(calls(`{'index':0,'id':'a','function':{'name':'f','arguments':'[1]'}}`), calls(`{'index':0,'id':'b','function':{'name':'f','arguments':'[2]'}}`), stop)},
	{name: "interleaved under one index", verdict: "completed", content: "f#a([1]) g#b([2])",
		body: events(calls(`{'id':'a','function':{'name':'f','arguments':'['}},{'id':'b','function':{'name':'g','arguments':'['}}`),
			calls(`{'id':'a','function':{'arguments':'1]'}},{'id':'b','function':{'arguments':'2]'}}`), stop)},
	{name: "whole calls without ids", verdict: "completed", content: "f#([1]) f#([2])",
		body: events(calls(`{'function':{'name':'f','arguments':'[1]'}},{'id':'','function':{'name':'f','arguments':'[2]'}}`), stop)},
	{name: "one id under two indexes", verdict: "completed", content: "f#a() g#a()",
		body: events(calls(`{'index':0,'id':'a','function':{'name':'f'}},{'index':1,'id':'a','function':{'name':'g'}}`), stop)},
	{name: "an id for each fragment", verdict: "completed", content: "f#a([1])",
		body: events(calls(`{'id':'a','function':{'name':'f','arguments':'['}}`), calls(`{'id':'b','function':{'arguments':'1]'}}`), stop)},
	{name: "id before the name", verdict: "completed", content: "f#a() f#b([2])",
		body: events(calls(`{'id':'a'},{'function':{'name':'f'}},{'id':'b'},{'function':{'name':'f','arguments':'[2]'}}`), stop)},
	{name: "name changes", body: events(calls(`{'id':'a','function':{'name':'f'}}`), calls(`{'function':{'name':'g'}}`), stop), verdict: "fault/malformed_event", content: "f#a()"},
	{name: "no name", body: events(calls(`{'id':'a','function':{'arguments':'{}'}}`), stop), verdict: "incomplete/broken_arguments", content: "#a({})"},
	{name: "arguments as an object", body: events(calls(`{'function':{'name':'f','arguments':{'n':1.10000000000000000001}}}`), stop), verdict: "completed", content: "f#({'n':1.10000000000000000001})"},
	{name: "legacy call", body: events(delta(`'function_call':{'name':'f','arguments':'{'}`), delta(`'function_call':{'arguments':'}'}`), finish("function_call")), verdict: "completed", content: "f#({})"},
	{name: "free text", body: events(calls(`{'id':'a','custom':{'name':'sh','input':'a\n'}}`), calls(`{'custom':{'input':'\'b'}}`), stop), verdict: "completed", content: `sh#a('a\n\'b')`},
	{name: "cut before the arguments", verdict: "incomplete/length", content: "f#a()",
		body: events(calls(`{'id':'a','function':{'name':'f'}}`), `{'choices':[{'finish_reason':'tool_calls','native_finish_reason':'length'}]}`)},

	{name: "not streamed", verdict: "completed", content: "reasoning:Hm text:Hi f#a({}) g#()",
		body: "{'object':'chat.completion',\n\n'choices':[{'message':{'content':'Hi','reasoning':'Hm','tool_calls':[\n" +
			`{'id':'a','function':{'name':'f','arguments':'{}'}},{'function':{'name':'g'}}]},'finish_reason':'tool_calls'}]}` + "\n"},
	{name: "only growing messages", verdict: "completed", content: "text:Hi",
		body: events(`{'choices':[{'message':{'content':'H'}}]}`, `{'choices':[{'message':{'content':'Hi'},'finish_reason':'stop'}]}`)},
}
