package reply

import (
	"slices"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain/event"
)

// gemini writes Gemini's responses, whose parts must keep their order.
type gemini struct {
	*Reply
	latest *tree.Node
}

// noParts stands in a chunk that has only an ending, as it does in Gemini's own.
// SDKs leave a turn out of a chat's history if a chunk has no part at all.
const noParts = `[{"text":""}]`

// closing are the fields of a candidate that wait for the end. Grounding quotes
// the answer, of which the last words may not be released yet.
var closing = []string{"finishReason", "finishMessage", "groundingMetadata"}

func isFunctionCall(part *tree.Node) bool { return part.Get("functionCall").Kind() != 0 }

func (g *gemini) split(root *tree.Node, f *dialect.Frame) []*entry {
	candidates := root.Get("candidates")
	candidates.Drop(func(candidate *tree.Node) bool { return candidate.Get("index").Int() != 0 })
	if len(candidates.Kids()) == 0 && f.Role == dialect.ExtraChoice {
		return nil
	}
	calls, others, closes := false, false, f.Role&dialect.Terminal != 0
	for candidate := range candidates.Each() {
		parts := candidate.Get("content", "parts")
		if g.strict {
			candidate.Delete("logprobsResult")
			parts.Drop(func(part *tree.Node) bool {
				return strings.HasPrefix(part.Get("inlineData", "mimeType").Text(), "audio/") || part.Get("audioTranscription") != nil
			})
		}
		for piece := range parts.Each("functionCall", "partialArgs", "stringValue") {
			piece.Mark = true
		}
		calls = calls || slices.ContainsFunc(parts.Kids(), isFunctionCall)
		others = others || len(parts.Kids()) > 0 && !isFunctionCall(parts.Kids()[0])
		closes = closes || len(candidate.Get("groundingMetadata").Kids()) > 0
	}
	if !g.Streamed || !calls && !closes || f.Role&dialect.Error != 0 {
		return []*entry{{root: root}}
	}
	if f.Role&dialect.Terminal != 0 {
		g.supersede()
	}
	rest := &entry{root: root, gated: true, late: !calls}
	if !others || !calls && !slices.ContainsFunc(slices.Collect(candidates.Each("content", "parts")), says) {
		return []*entry{rest}
	}
	now := root.Clone()
	now.Delete("promptFeedback")
	for i, candidate := range now.Get("candidates").Kids() {
		parts, original := candidate.Get("content", "parts"), candidates.Kids()[i]
		called := false
		parts.Drop(func(part *tree.Node) bool { called = called || isFunctionCall(part); return called })
		candidate.Delete(closing...)
		original.Delete("citationMetadata")
		lead := len(parts.Kids())
		original.Get("content", "parts").Drop(func(*tree.Node) bool { lead--; return lead >= 0 })
	}
	return []*entry{{root: now}, rest}
}

// says reports whether a part is more than empty text and its signature.
func says(part *tree.Node) bool { return part.Get("text") == nil || part.Get("text").Text() != "" }

// supersede takes back the earlier finish reasons, since only the last one counts.
func (g *gemini) supersede() {
	g.later = slices.DeleteFunc(g.later, func(e *entry) bool {
		if e.root == nil {
			e.root = tree.Must(e.data)
		}
		keep := e.root.Get("promptFeedback", "blockReason") != nil
		for candidate := range e.root.Each("candidates") {
			candidate.Delete("finishReason")
			keep = keep || candidate.Get("groundingMetadata") != nil || slices.ContainsFunc(candidate.Get("content", "parts").Kids(), signs)
		}
		if !keep {
			g.weight -= e.weight
		}
		return !keep
	})
}

func signs(part *tree.Node) bool { return part.Get("thoughtSignature") != nil }

// prepare makes a part that is not text wait for the text before it.
func (g *gemini) prepare(e *entry) bool {
	for part := range e.root.Each("candidates", "content", "parts") {
		if part.Get("text") == nil {
			e.waits = append(e.waits, g.cut(event.Text, event.Reasoning)...)
		}
	}
	return true
}

func (g *gemini) send(e *entry) {
	if e.failure && g.Streamed {
		g.fail(tree.Must(`{"error":` + e.root.Get("error").String() + `}`))
		return
	}
	g.latest = e.root
	emptied := map[*tree.Node]bool{}
	for _, s := range e.slots {
		part := s.nodes[0].Parent()
		emptied[part] = s.nodes[0].Text() == "" && !slices.ContainsFunc(part.Kids(), func(n *tree.Node) bool { return n.Key != "text" && n.Key != "thought" })
	}
	silent := len(e.slots) > 0 && !e.gated
	for candidate := range e.root.Each("candidates") {
		if grounding := candidate.Get("groundingMetadata"); grounding != nil && g.masked() {
			grounding.Delete("groundingSupports")
		}
		parts := candidate.Get("content", "parts")
		parts.Drop(func(part *tree.Node) bool { return emptied[part] || !g.committed && isFunctionCall(part) })
		if len(parts.Kids()) == 0 && parts.Edited() {
			parts.SetJSON(noParts)
		} else {
			silent = false
		}
		silent = silent && !slices.ContainsFunc(candidate.Kids(), func(n *tree.Node) bool {
			return n.Key != "content" && n.Key != "index" && n.Key != "safetyRatings"
		})
	}
	if !silent || slices.ContainsFunc(e.root.Kids(), func(n *tree.Node) bool { return !slices.Contains(everyChunk, n.Key) }) {
		g.write("", e.root)
	}
}

// everyChunk are the fields that say nothing which the next chunk will not.
var everyChunk = []string{"candidates", "usageMetadata", "modelVersion", "responseId", "createTime"}

func (g *gemini) delta(it *item, text string) {
	thought := ""
	if it.kind == event.Reasoning {
		thought = `,"thought":true`
	}
	g.chunk(tree.Quote(text)+thought, "")
}

func (g *gemini) chunk(text, finish string) {
	var envelope []byte
	for _, key := range []string{"modelVersion", "responseId"} {
		if n := g.latest.Get(key); n != nil {
			envelope = n.Append(append(envelope, `,"`+key+`":`...))
		}
	}
	g.writef("", `{"candidates":[{"content":{"parts":[{"text":%s}],"role":"model"},%s"index":0}]%s}`, text, finish, envelope)
}

func (g *gemini) block(notice string) { g.chunk(tree.Quote(notice), `"finishReason":"SAFETY",`) }

// fail ends the body with a bare object, the one form on which all SDKs raise.
func (g *gemini) fail(body *tree.Node) { g.sink.Trailer(body.Append(nil)) }
