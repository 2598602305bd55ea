package reply

import (
	"slices"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/assembly"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// End gives the generation the judgement of the body. The provider's words in it
// are stored, so they are guarded first.
func (r *Reply) End(end event.End) {
	if end.Signalled() {
		r.closeGathers()
	}
	end.ProviderID = r.word(end.ProviderID)
	if finish := r.word(end.FinishReason); finish != end.FinishReason {
		if end.Reason == domain.Reason(end.FinishReason) {
			end.Reason = "unknown"
		}
		end.Detail, end.FinishReason = strings.ReplaceAll(end.Detail, end.FinishReason, "unknown"), "unknown"
	}
	if sentence, words, ok := strings.Cut(end.Detail, " ("); ok && end.Reason == domain.ProviderError {
		codes := strings.Split(strings.TrimSuffix(words, ")"), ", ")
		for i, code := range codes {
			codes[i] = r.word(code)
		}
		end.Detail = sentence + " (" + strings.Join(codes, ", ") + ")"
	}
	usage, err := tree.Parse(end.Usage)
	if end.Usage = nil; err == nil {
		if usage.Rename("usage"); r.scrub(usage) {
			end.Usage = usage.Append(nil)
		}
	}
	r.relay.End(end)
}

// Refusal takes the body of a response whose status is an error. It returns that
// body and the error in it, guarded, or nil if no SDK could read it.
func (r *Reply) Refusal(body []byte) (guarded []byte, cause *tree.Node) {
	root, _ := tree.Parse(event.Trim(body))
	if root.Kind() == '[' && len(root.Kids()) > 0 { // Gemini, asked for a stream
		root = root.Kids()[0]
	}
	if root.Kind() != '{' || !r.scrub(root) {
		return nil, nil
	}
	return root.Append(nil), errorIn(root)
}

// errorIn returns the provider's error in a frame.
func errorIn(root *tree.Node) *tree.Node {
	for _, path := range [][]string{{"error"}, {"response", "error"}, {"choices", "error"}} {
		for found := range root.Each(path...) {
			return found
		}
	}
	if root.Get("message").Kind() == '"' {
		return root
	}
	return nil
}

// Finish writes the rest of the answer, as the decision allows. If the client is
// to get an error instead, it writes no ending, and returns that error.
func (r *Reply) Finish(view generation.View) *Problem {
	r.take()
	r.committed = view.Result != nil
	blocked := view.Reason == domain.GuardrailBlocked
	// What no checker has passed stays back, with all that may quote it.
	withheld := r.held && !r.committed && !r.released && len(r.items) > 0
	if withheld {
		r.queue, r.later = nil, nil
	}
	rest := slices.Concat(r.queue, r.later)
	switch {
	case r.committed || !withheld && r.honest(view, rest):
		for _, e := range rest {
			r.send(e)
		}
		r.spill(nil)
		return nil
	case !r.Streamed:
		return r.problem(view)
	}
	r.advance()
	switch {
	case blocked:
		r.style.block(assembly.Notice(view.Policy))
		return nil
	case view.Reason == domain.ProviderError && r.passFailure(view):
		return nil
	}
	return r.problem(view)
}

// honest reports whether the provider's own ending tells a client that the answer
// is not whole, as a length or a refusal does.
func (r *Reply) honest(view generation.View, rest []*entry) bool {
	switch view.Reason {
	case domain.Length, domain.Refused:
		return view.FinishReason != "tool_calls" && view.FinishReason != "function_call" && (view.FinishReason != "stop" || view.Reason == domain.Refused)
	case domain.ProviderError:
		return view.FinishReason != "" && view.FinishReason != "error" && !strings.HasPrefix(view.Detail, "the provider sent") &&
			!slices.ContainsFunc(rest, func(e *entry) bool { return e.failure }) && r.Dialect != dialect.OpenAIResponses
	}
	return view.State == generation.Incomplete && string(view.Reason) == view.FinishReason
}

// passFailure writes the frames with the provider's error, if it sent any.
func (r *Reply) passFailure(view generation.View) (raised bool) {
	for _, e := range slices.Concat(r.queue, r.later) {
		if !e.failure || raised && r.Dialect != dialect.OpenAIResponses || !r.ready(e) {
			continue
		}
		if e.root == nil {
			e.root = tree.Must(e.data)
		}
		// SDKs raise only on an error at the top.
		if !raised && e.root.Get("error").Kind() != '{' {
			if r.Fail(r.problem(view)); r.Dialect != dialect.OpenAIResponses {
				return true
			}
		}
		raised = true
		r.send(e)
	}
	return raised
}

func (r *Reply) problem(view generation.View) *Problem {
	p := ProblemOf(view)
	if view.Reason == domain.ProviderError {
		p.Cause = r.failure
	}
	return p
}

// Fail ends a stream that has begun with an error.
func (r *Reply) Fail(p *Problem) { r.style.fail(tree.Must(string(p.Body(r.Dialect)))) }
