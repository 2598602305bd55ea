package dialect

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// Bounds on what is kept of a provider's own words.
const (
	maxWord  = 64
	maxID    = 256
	maxUsage = 16 << 10
)

// outcome is the meaning of a finish word.
type outcome uint8

const (
	unfinished outcome = iota // so that no unknown word means success
	success
	tokenLimit
	refusal
	failure
)

// ending gathers what bears on the judgement of a body.
type ending struct {
	finish  string // the last finish word
	outcome outcome
	// terminal is set by the dialect's terminal signal, and final by one after
	// which nothing may come, so that a broken connection loses nothing.
	terminal, final bool
	refused         bool
	failed          bool
	errorWords      string
	// flaw and flawDetail say why an answer that claims success is not whole.
	flaw       domain.Reason
	flawDetail string
	nameless   int // counts the tool calls that have no name yet

	id    string
	usage jsontext.Value
}

// judge gives the verdict on a body that ended with its terminal signal.
func (e *ending) judge(end *event.End) {
	end.Detail = "the provider ended with " + e.finish
	switch {
	case e.refused || e.outcome == refusal:
		end.Reason, end.Detail = domain.Refused, "the provider refused, and ended with "+e.finish
	case e.outcome == tokenLimit:
		end.Reason = domain.Length
	case e.outcome != success:
		end.Reason = domain.Reason(e.finish)
	case e.flaw != "":
		end.Reason, end.Detail = e.flaw, end.Detail+", but "+e.flawDetail
	case e.nameless > 0:
		end.Reason, end.Detail = domain.BrokenArguments, end.Detail+", but a tool call has no name"
	default:
		end.Status, end.Detail = event.Completed, ""
	}
}

// spoil keeps the answer from being completed.
func (e *ending) spoil(reason domain.Reason, detail string) {
	if e.flaw == "" {
		e.flaw, e.flawDetail = reason, detail
	}
}

// finishWith records a finish word, and reports whether v is one.
func (a *answer) finishWith(v value, meanings map[string]outcome) bool {
	if !v.exists() || v.is("") {
		return false
	}
	if a.finish = v.word(maxWord); a.finish == "" {
		a.finish = "unknown"
	}
	a.outcome = meanings[a.finish]
	a.frame.Role |= Terminal
	return true
}

// isError reports whether v, the value of a field named error, tells of one.
func isError(v value) bool { return v.isObject() || v.isString() && !v.is("") }

// fail records the error that holder is or holds. Its message may quote the
// prompt or the answer, so only its type and code are kept.
func (a *answer) fail(holder value) {
	a.failed = true
	a.frame.Role |= Error
	if a.errorWords != "" || !holder.isObject() {
		return
	}
	if nested := holder.get("error"); nested.isObject() {
		holder = nested
	}
	var words []string
	for _, key := range []string{"type", "status", "code"} {
		if w := holder.get(key).word(maxWord); w != "" && w != "error" && !slices.Contains(words, w) {
			words = append(words, w)
		}
	}
	a.errorWords = strings.Join(words, ", ")
}

// setID keeps the first id that the provider gives its response.
func (e *ending) setID(holder value, key string) {
	if e.id == "" {
		e.id = holder.get(key).word(maxID)
	}
}

// setUsage keeps the latest usage object.
func (e *ending) setUsage(v value) {
	if v.isObject() && len(v.raw()) <= maxUsage {
		e.usage = append(e.usage[:0], v.raw()...)
	}
}

// strictUsage returns the usage object if it is fit to be stored.
func (e *ending) strictUsage() jsontext.Value {
	usage := e.usage.Clone()
	if !usage.IsValid() || usage.Compact() != nil {
		return nil
	}
	return usage
}
