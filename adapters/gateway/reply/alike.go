package reply

import (
	"slices"
	"strconv"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/strictjson"
)

// memo is the latest frame that was read in full, if it only added to a text or a
// call and needed no other change. The frames of its shape that follow it differ in
// little but what they add, and the rest need not be read again.
type memo struct {
	shape int
	role  dialect.Role
	name  string
	// from is the buffer that the dialect gave the text to.
	from itemKey
	// item takes the text. For a call, the frames wait in entry.
	item  *item
	entry *entry
}

// alike is a piece of a call that follows an entry, and goes out as it came.
type alike struct {
	name, data string
	number     dialect.Span
}

// note remembers a frame that has become the one entry e.
func (r *Reply) note(f *dialect.Frame, e *entry) {
	if f.Shape == 0 || f.Bare || e.root.Edited() || e.gather != nil || len(e.waits)+len(e.repeats)+len(e.signed) > 0 {
		return
	}
	d := &f.Deltas[0]
	m := memo{shape: f.Shape, role: f.Role, from: itemKey{d.Item, d.Kind}}
	switch {
	case f.Role == dialect.Content && !e.gated && len(e.slots) == 1 && len(e.slots[0].nodes) == 1:
		m.item = e.slots[0].item
	case f.Role == dialect.ToolCall && e.gated && len(e.slots) == 0 && !strictjson.Blank(d.Text):
		m.entry = e
	default:
		return
	}
	if !r.flowing { // the other dialects name their events
		m.name = strings.Clone(e.root.Get("type").Text())
	}
	r.memo = m
}

// fits reports whether a frame may go the way of the memo's.
func (r *Reply) fits(f *dialect.Frame) bool {
	if m := &r.memo; f.Shape == 0 || f.Shape != m.shape || f.Role != m.role || f.Bare ||
		f.Deltas[0].Last || m.from != (itemKey{f.Deltas[0].Item, f.Deltas[0].Kind}) {
		return false
	}
	if f.Padding == (dialect.Span{}) {
		return true
	}
	padding := event.Unquote(f.Data[f.Padding.From:f.Padding.To])
	return r.word(padding) == padding
}

// again takes a frame that fits the memo. If it has text of which the guard releases
// nothing, it would say nothing new, and is left out.
func (r *Reply) again(f *dialect.Frame) {
	m, d := &r.memo, &f.Deltas[0]
	if m.entry != nil {
		r.addToCall(d)
		m.entry.alike = append(m.entry.alike, alike{m.name, string(f.Data), f.Number})
		m.entry.weight += len(f.Data) + alikeCost
		r.weight += len(f.Data) + alikeCost
		return
	}
	if r.add(m.item, d.Text, false); len(r.queue) > 0 {
		r.flow()
		return
	}
	if r.take(); len(r.due) == 1 && r.due[0] == m.item {
		text, number := m.item.unsent(), f.Number
		r.scratch = append(tree.AppendQuote(append(r.scratch[:0], f.Data[:d.Span.From]...), text), f.Data[d.Span.To:]...)
		if longer := len(r.scratch) - len(f.Data); number.From > d.Span.From {
			number = dialect.Span{From: number.From + longer, To: number.To + longer}
		}
		r.style.pass(m.name, text, number)
	}
	r.spill(nil)
}

// alikeCost is the room that an alike takes beside its data.
const alikeCost = 64

// sendAlike writes what follows an entry. All of it is part of a call.
func (r *Reply) sendAlike(e *entry) {
	for i := 0; i < len(e.alike) && r.committed; i++ {
		r.scratch = append(r.scratch[:0], e.alike[i].data...)
		r.style.pass(e.alike[i].name, nil, e.alike[i].number)
	}
}

// pass is the style of the dialects that keep no count of what has gone out.
func (r *Reply) pass(name string, _ []byte, _ dialect.Span) { r.emit(name) }

func (r *responses) pass(name string, text []byte, number dialect.Span) {
	if number != (dialect.Span{}) {
		r.scratch = slices.Replace(r.scratch, number.From, number.To, strconv.AppendInt(make([]byte, 0, 20), r.sequence, 10)...)
	}
	if r.sequence++; name == textDelta {
		r.seen.text = append(r.seen.text, text...)
	}
	r.emit(name)
}
