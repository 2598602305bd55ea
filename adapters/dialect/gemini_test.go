package dialect_test

func parts(list string) string        { return `{'candidates':[{'content':{'parts':[` + list + `]}}]}` }
func finishReason(word string) string { return `{'candidates':[{'finishReason':'` + word + `'}]}` }

func partial(list string) string {
	return parts(`{'functionCall':{'partialArgs':[` + list + `],'willContinue':true}}`)
}

var (
	geminiHi   = parts(`{'text':'Hi'}`)
	geminiStop = finishReason("STOP")
	callOpens  = parts(`{'functionCall':{'name':'f','willContinue':true}}`)
	callCloses = parts(`{'functionCall':{}}`)
)

var geminiStreams = []stream{
	{name: "broken after STOP", body: events(geminiHi, geminiStop), broken: true, verdict: "incomplete/interrupted", content: "text:Hi"},
	{name: "DONE confirms nothing", body: events(geminiStop, done), broken: true, verdict: "incomplete/interrupted"},
	{name: "malformed call", body: events(finishReason("MALFORMED_FUNCTION_CALL")), verdict: "failed/provider_error"},
	{name: "other", body: events(finishReason("OTHER")), verdict: "incomplete/OTHER"},
	{name: "token limit", body: events(finishReason("MAX_TOKENS")), verdict: "incomplete/length"},
	{name: "blocked prompt", body: events(`{'promptFeedback':{'blockReason':'OTHER'}}`), verdict: "incomplete/refused"},
	{name: "error in data", body: events(geminiStop, `{'error':{'code':503,'message':'SECRET'}}`), verdict: "failed/provider_error"},
	{name: "error with no blank line before it", body: "data: " + geminiStop + "\r\n{\r\n'error':{'code':503}\r\n}", verdict: "failed/provider_error"},
	{name: "cut error", body: events(geminiStop) + "{\n 'error': {\n", verdict: "incomplete/no_terminal"},
	{name: "several candidates", verdict: "incomplete/length", content: "text:Hi",
		body: events(`{'candidates':[{'content':{'parts':[{'text':'B'}]},'index':1}]}`, geminiHi, `{'candidates':[{'finishReason':'MAX_TOKENS'},{'finishReason':'STOP','index':1}]}`)},
	{name: "whole calls", body: events(parts(`{'functionCall':{'id':'a','name':'f','args':{'n':12345678901234567890}}},{'functionCall':{'name':'g'}}`), geminiStop),
		verdict: "completed", content: "f#a({'n':12345678901234567890}) g#()"},
	{name: "partial arguments", verdict: "completed", content: `f#({'s':'a\'😀','o':{'list':[1.50,{'x y':true}]},'z':null,'e':''}) f#()`,
		body: events(callOpens,
			partial(`{'jsonPath':'$.s','stringValue':'a\'\ud83d','willContinue':true}`),
			partial(`{'jsonPath':'$.s','stringValue':'\ude00','willContinue':true},{'jsonPath':'$.s','stringValue':''}`),
			partial(`{'jsonPath':'$.o.list[0]','numberValue':1.50},{'jsonPath':'$.o.list[1][\'x y\']','boolValue':true}`),
			partial(`{'jsonPath':'$.z','nullValue':null},{'jsonPath':'$.e','stringValue':''}`),
			callCloses, callOpens, callCloses, geminiStop)},
	{name: "call never closed", body: events(callOpens, partial(`{'jsonPath':'$.n','numberValue':1}`), geminiStop), verdict: "incomplete/broken_arguments", content: "f#()"},
	{name: "string closed with its call", body: events(callOpens, partial(`{'jsonPath':'$.s','stringValue':'a','willContinue':true}`), callCloses, geminiStop), verdict: "completed", content: "f#({'s':'a'})"},
	{name: "string never closed", body: events(parts(`{'functionCall':{'name':'f','partialArgs':[{'jsonPath':'$.s','stringValue':'a','willContinue':true}]}}`), geminiStop), verdict: "incomplete/broken_arguments", content: "f#()"},
	{name: "hole in an array", body: events(callOpens, partial(`{'jsonPath':'$.a[999999999]','numberValue':1}`)), verdict: "fault/malformed_event", content: "f#()"},
	{name: "value set twice", body: events(callOpens, partial(`{'jsonPath':'$.SECRET','numberValue':1},{'jsonPath':'$.SECRET','numberValue':2}`)), verdict: "fault/malformed_event", content: "f#()"},
	{name: "arguments without a call", body: events(partial(`{'jsonPath':'$.n','numberValue':1}`)), verdict: "fault/malformed_event"},
	{name: "not streamed", body: `{'candidates':[{'content':{'parts':[{'text':'Hm','thought':true},{'text':'}'}]},'finishReason':'STOP'}]}`, verdict: "completed", content: "reasoning:Hm text:}"},
	{name: "array of chunks", body: "[" + geminiHi + "\n,\r\n" + geminiStop + "\n]", verdict: "completed", content: "text:Hi"},
	{name: "array cut", body: "[" + geminiStop + "\n,\n", verdict: "incomplete/no_terminal"},
	{name: "error body in an array", body: `[{'error':{'status':'INVALID_ARGUMENT','message':'SECRET'}}]`, verdict: "failed/provider_error"},
}
