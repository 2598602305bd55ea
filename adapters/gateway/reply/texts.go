package reply

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strconv"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain/event"
)

type itemKey struct {
	id   string
	kind event.Kind
}

// item is one text of the answer, as it came and as it was released.
type item struct {
	itemKey
	raw, guarded []byte
	chars        event.Joiner
	// sent counts the guarded bytes that have gone out.
	sent           int
	closed, listed bool
	// carrier is the latest frame that went out with a slot for it, at places.
	carrier *tree.Node
	places  []*tree.Node
}

// unsent hands over the text that is released and has not gone out.
func (it *item) unsent() []byte {
	text := it.guarded[it.sent:]
	it.sent = len(it.guarded)
	return text
}

// texts are the items of an answer.
type texts struct {
	items []*item
	// byKey goes by the generation's names, and current by the dialect's.
	byKey, current map[itemKey]*item
	count          map[event.Kind]int
	// due have text that has not gone out. recent spares a look-up.
	due    []*item
	recent *item
	// closed has the first of items by the hash of their text, as far as they have ended.
	closed  map[uint64][]*item
	indexed int
	// released is set once the guard has let anything through.
	released bool
}

// feed gives a frame's deltas to the generation. It returns the item of each, and
// those that have ended.
func (r *Reply) feed(deltas []dialect.Delta) (fed, closed []*item) {
	fed = make([]*item, len(deltas))
	for i := range deltas {
		d := &deltas[i]
		key := itemKey{d.Item, d.Kind}
		// Otherwise the last word of the reasoning would follow the whole answer.
		if r.flowing && d.Kind != event.Reasoning {
			closed = append(closed, r.cut(event.Reasoning)...)
		}
		if r.Tentative = false; isCall(d) {
			r.addToCall(d)
			continue
		}
		// Two parts of one frame each keep their own text.
		if it := r.current[key]; r.flowing && it != nil && slices.Contains(fed[:i], it) {
			closed = append(closed, r.cut(d.Kind)...)
		}
		if r.stopped {
			fed[i] = &item{itemKey: key}
			continue
		}
		fed[i] = r.item(key)
		if r.add(fed[i], d.Text, d.Last); d.Last {
			closed = append(closed, fed[i])
		}
	}
	return fed, closed
}

// item returns the item that takes the text of one of the dialect's buffers.
func (t *texts) item(from itemKey) *item {
	if it := t.current[from]; it != nil {
		return it
	}
	if t.byKey == nil {
		t.byKey, t.current, t.count = map[itemKey]*item{}, map[itemKey]*item{}, map[event.Kind]int{}
	}
	it := &item{itemKey: itemKey{strconv.Itoa(t.count[from.kind]), from.kind}}
	t.count[from.kind]++
	t.items, t.byKey[it.itemKey], t.current[from] = append(t.items, it), it, it
	return it
}

func (r *Reply) add(it *item, text string, last bool) {
	it.raw, it.closed = append(it.raw, it.chars.Join(text)...), last
	r.stopped = r.relay.Delta(event.Delta{Item: it.id, Kind: it.kind, Text: text, Last: last}) != nil || r.stopped
}

func (r *Reply) addToCall(d *dialect.Delta) {
	call := d.Delta
	call.CallID = r.word(call.CallID)
	r.stopped = r.relay.Delta(call) != nil || r.stopped
}

// cut closes the open items of some kinds, in a dialect that would not. Text that
// follows begins a new item.
func (r *Reply) cut(kinds ...event.Kind) (closed []*item) {
	for _, kind := range kinds {
		key := itemKey{event.DefaultItem, kind}
		if it := r.current[key]; it != nil {
			delete(r.current, key)
			r.add(it, "", true)
			closed = append(closed, it)
		}
	}
	return closed
}

// take collects what the guard has released.
func (r *Reply) take() {
	for _, piece := range r.relay.Take() {
		if key := (itemKey{piece.Item, piece.Kind}); r.recent == nil || r.recent.itemKey != key {
			r.recent = r.byKey[key]
		}
		it := r.recent
		if it.guarded, r.released = append(it.guarded, piece.Text...), true; !it.listed {
			it.listed, r.due = true, append(r.due, it)
		}
	}
}

// masked reports whether any text has not gone through as it came.
func (t *texts) masked() bool {
	return slices.ContainsFunc(t.items, func(it *item) bool { return !bytes.Equal(it.raw, it.guarded) })
}

// repeat is a string that says again what some items said. With none, it matches
// no text of the answer, though it may hold a piece of one.
type repeat struct {
	node *tree.Node
	// choices are the runs of items that it could stand for.
	choices [][]*item
}

// repeat makes a string wait for the items that it repeats, and get their text.
func (r *Reply) repeat(e *entry, n *tree.Node) {
	text := n.Text()
	if text == "" {
		return
	}
	again := repeat{node: n}
	for _, it := range r.saying(text) {
		again.choices = append(again.choices, []*item{it})
	}
	for _, kind := range []event.Kind{event.Text, event.Reasoning, event.Refusal} {
		if len(again.choices) == 0 {
			again.choices = r.tail(text, kind)
		}
	}
	if n.Mark = len(again.choices) > 0; n.Mark {
		e.waits = append(e.waits, slices.Concat(again.choices...)...)
	} else {
		e.waits = append(e.waits, r.items...)
	}
	e.repeats = append(e.repeats, again)
}

var seed = maphash.MakeSeed()

// saying returns the items that came as text. Of those that went out unchanged, one
// stands for all.
func (t *texts) saying(text string) (items []*item) {
	for ; t.indexed < len(t.items) && t.items[t.indexed].closed; t.indexed++ {
		if t.closed == nil {
			t.closed = map[uint64][]*item{}
		}
		it := t.items[t.indexed]
		sum := maphash.Bytes(seed, it.raw)
		twins := t.closed[sum]
		if last := len(twins) - 1; last >= 0 && twins[last].sent == len(it.raw) && bytes.Equal(twins[last].guarded, it.raw) && bytes.Equal(twins[last].raw, it.raw) {
			twins = twins[:last]
		}
		t.closed[sum] = append(twins, it)
	}
	for _, some := range [][]*item{t.closed[maphash.String(seed, text)], t.items[t.indexed:]} {
		for _, it := range some {
			if string(it.raw) == text {
				items = append(items, it)
			}
		}
	}
	return items
}

// tail returns the latest items of a kind, if together they say text.
func (t *texts) tail(text string, kind event.Kind) [][]*item {
	var run []*item
	for _, it := range slices.Backward(t.items) {
		if it.kind != kind {
			continue
		}
		rest := len(text) - len(it.raw)
		if rest < 0 || text[rest:] != string(it.raw) {
			break
		}
		if text, run = text[:rest], append(run, it); text == "" {
			slices.Reverse(run)
			return [][]*item{run}
		}
	}
	return nil
}

func (r *Reply) fillRepeat(again repeat) {
	if len(again.choices) == 0 && r.masked() {
		again.node.SetText("")
	}
	// Of two items that came alike, one may have been part of a match.
	for _, run := range again.choices {
		var text []byte
		for _, it := range run {
			text, it.sent = append(text, it.guarded...), len(it.guarded)
		}
		if string(text) != again.node.Text() {
			again.node.SetText(string(text))
			return
		}
	}
}
