package dialect

import (
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

var geminiWords = map[string]outcome{
	"STOP":       success,
	"MAX_TOKENS": tokenLimit,
	"SAFETY":     refusal, "RECITATION": refusal, "LANGUAGE": refusal, "BLOCKLIST": refusal,
	"PROHIBITED_CONTENT": refusal, "SPII": refusal,
	"IMAGE_SAFETY": refusal, "IMAGE_PROHIBITED_CONTENT": refusal, "IMAGE_RECITATION": refusal,
	"MALFORMED_FUNCTION_CALL": failure, "UNEXPECTED_TOOL_CALL": failure, "TOO_MANY_TOOL_CALLS": failure,
}

// gemini reads Gemini's responses. No signal of theirs is final: anything may
// follow a finish reason, so only a clean end of the body confirms one.
type gemini struct {
	*answer
	text, thought buffer
	// call is a call whose arguments are still arriving, in args.
	call *buffer
	args partialArgs
}

func newGemini(a *answer) grammar {
	return &gemini{answer: a, text: buffer{kind: event.Text}, thought: buffer{kind: event.Reasoning}}
}

func (*gemini) done() {}

func (g *gemini) read(chunk value) {
	g.setID(chunk, "responseId")
	g.setUsage(chunk.get("usageMetadata"))
	for candidate := range chunk.get("candidates").each() {
		if !g.first(candidate) {
			continue
		}
		for part := range candidate.get("content").get("parts").each() {
			g.part(part)
		}
		if g.finishWith(candidate.get("finishReason"), geminiWords) {
			g.terminal = true
		}
	}
	if g.finishWith(chunk.get("promptFeedback").get("blockReason"), nil) {
		g.terminal, g.refused = true, true
	}
}

func (g *gemini) part(part value) {
	if part.get("thought").isTrue() {
		g.add(&g.thought, part.get("text"))
	} else {
		g.add(&g.text, part.get("text"))
	}
	if call := part.get("functionCall"); call.exists() {
		g.functionCall(call)
	}
}

// functionCall reads a whole call, or a piece of one that Vertex streams.
func (g *gemini) functionCall(piece value) {
	id, name := piece.get("id").text(), piece.get("name").text()
	args, partial := piece.get("args"), piece.get("partialArgs")
	if g.call == nil {
		if name == "" {
			if args.exists() || partial.exists() {
				g.malformed("has arguments outside a tool call")
			}
			return
		}
		g.call, g.args = &buffer{kind: event.ToolCall}, partialArgs{size: g.args.size}
	} else if id != "" && g.call.callID != "" && id != g.call.callID {
		g.malformed("begins a tool call inside another")
	}
	g.identify(g.call, id, name)
	var last value
	for last = range partial.each() {
		g.args.set(g.answer, last)
	}
	more := piece.get("willContinue").isTrue() || last.get("willContinue").isTrue()
	if string(args.raw()) != "{}" || !more && g.args.root == nil {
		g.add(g.call, args)
	}
	if more {
		g.spoil(domain.BrokenArguments, "the arguments of a tool call were still to continue")
		return
	}
	if g.args.root != nil {
		g.write(g.call, string(g.args.root.appendJSON(nil)), Span{})
	}
	g.close(g.call)
	g.call, g.flaw = nil, ""
}
