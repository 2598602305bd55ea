package dialect

import (
	"fmt"
	"strconv"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// answer is what a body has said so far, in terms that all dialects share. The
// grammars write to it.
type answer struct {
	ending
	limits domain.Limits
	frame  Frame
	frames int
	items  map[event.Kind]int // how many of each kind have begun
	fault  *domain.Fault      // the first; it ends the reading
}

// buffer is one item of one kind. It takes a number with its first delta, so
// one that stays empty is no item.
type buffer struct {
	kind   event.Kind
	item   string
	closed bool

	callID, name string
	// freeText marks a call whose input is not JSON, and becomes a JSON string.
	freeText, quoteOpen bool
}

func (a *answer) malformed(what string) {
	if a.fault == nil {
		a.fault = &domain.Fault{Reason: domain.MalformedEvent, Detail: fmt.Sprintf("event %d of the provider %s", a.frames, what)}
	}
}

func (a *answer) exceed(format string, limit int) {
	if a.fault == nil {
		a.fault = &domain.Fault{Reason: domain.LimitExceeded, Detail: fmt.Sprintf(format, limit)}
	}
}

// track refuses to keep count things of one sort if that is too many.
func (a *answer) track(count int) {
	if count > a.limits.Items {
		a.exceed("the response has more than %d items (limits.items)", a.limits.Items)
	}
}

// push adds a delta for b to the frame.
func (a *answer) push(b *buffer, d Delta) {
	if b.closed || a.final {
		a.malformed("adds to something that has ended")
		return
	}
	if b.item == "" {
		if a.items == nil {
			a.items = map[event.Kind]int{}
		}
		b.item = strconv.Itoa(a.items[b.kind])
		a.items[b.kind]++
		a.track(a.items[b.kind])
	}
	switch {
	case b.kind == event.ToolCall:
		a.frame.Role |= ToolCall
	case d.Text != "":
		a.frame.Role |= Content
		a.refused = a.refused || b.kind == event.Refusal
	}
	d.Item, d.Kind, b.closed = b.item, b.kind, d.Last
	a.frame.Deltas = append(a.frame.Deltas, d)
}

// add appends the text of v to b.
func (a *answer) add(b *buffer, v value) { a.write(b, b.decode(v), v.span()) }

// decode returns the text that v holds for b.
func (b *buffer) decode(v value) string {
	if b.kind == event.ToolCall {
		return v.arguments()
	}
	return v.text()
}

// write appends text, which stands at from, to b.
func (a *answer) write(b *buffer, text string, from Span) {
	if text == "" {
		return
	}
	if b.freeText {
		if text = escape(text); !b.quoteOpen {
			text, b.quoteOpen = `"`+text, true
		}
	}
	a.push(b, Delta{Delta: event.Delta{Text: text}, Span: from})
}

// identify gives a call whichever of its id and name it still lacks.
func (a *answer) identify(b *buffer, id, name string) {
	if name != "" && b.name != "" && name != b.name {
		a.malformed("changes the name of a tool call")
	}
	var d event.Delta
	if b.callID == "" {
		b.callID, d.CallID = id, id
	}
	if b.item == "" {
		a.nameless++
	}
	if b.name == "" && name != "" {
		b.name, d.Name = name, name
		a.nameless--
	}
	if a.frame.Role |= ToolCall; b.item == "" || d != (event.Delta{}) {
		a.push(b, Delta{Delta: d})
	}
}

// close ends b, if it has begun.
func (a *answer) close(b *buffer) {
	if b.closed || b.item == "" {
		return
	}
	d := event.Delta{Last: true}
	if b.quoteOpen {
		d.Text = `"`
	} else if b.freeText {
		d.Text = `""`
	}
	a.push(b, Delta{Delta: d})
}

// first reports whether a choice or candidate is the one that counts.
func (a *answer) first(choice value) bool {
	if choice.get("index").index() != 0 {
		a.frame.Role |= ExtraChoice
		return false
	}
	return true
}

// escape makes text fit to stand between quotes in JSON. Unlike a library's
// encoder it keeps the bytes of a character that the next piece completes.
func escape(text string) string {
	out := make([]byte, 0, len(text))
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return string(out)
}
