package reply

import (
	"slices"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
)

// entry is a frame on its way to the client.
type entry struct {
	// root is nil while data stands in for it.
	root   *tree.Node
	data   string
	weight int

	// gated waits for the decision, and late also lets what follows overtake it.
	gated, late bool
	// call is part of a tool call and nothing else. failure is the provider's error.
	call, failure bool

	slots   []slot
	repeats []repeat
	signed  []signed
	// waits are the items whose text must all go out first.
	waits  []*item
	gather *gather
	alike  []alike
}

// slot is a place for the text of an item, and any others that say the same.
type slot struct {
	item  *item
	nodes []*tree.Node
}

// signed is the signature of thinking: that of an item, or else of the string
// beside it, which was as given.
type signed struct {
	node   *tree.Node
	item   *item
	beside *tree.Node
	was    string
}

// plain reports whether nothing is left to fill in.
func (e *entry) plain() bool {
	return len(e.slots)+len(e.repeats)+len(e.signed) == 0 && e.gather == nil
}

// bind finds the values that gave the deltas. Those of tool calls are marked too:
// they are guarded whole at the end, and a piece could not be judged alone.
func (e *entry) bind(deltas []dialect.Delta, fed []*item) {
	at := make(map[int]int, len(deltas))
	for i, d := range deltas {
		if d.Span != (dialect.Span{}) {
			at[d.Span.From] = i
		}
	}
	if len(at) == 0 {
		return
	}
	e.root.Walk(func(n *tree.Node) bool {
		i, found := at[n.From]
		if n.Mark = n.Mark || found; found && fed[i] != nil {
			e.slots = append(e.slots, slot{fed[i], []*tree.Node{n}})
		}
		return !found
	})
}

// bindCopies finds a vendor's own copies of the deltas, which would give a match
// away piece by piece. They get the delta's text, if that has a place here. A copy
// of more than the delta, such as the text so far, is emptied.
func (e *entry) bindCopies(deltas []dialect.Delta, fed []*item) {
	for i, it := range fed[:min(len(fed), maxCopied)] {
		piece := deltas[i].Text
		if it == nil || piece == "" {
			continue
		}
		at := slices.IndexFunc(e.slots, func(s slot) bool { return s.item == it })
		e.root.Walk(func(n *tree.Node) bool {
			if n.Mark || n.Kind() != '"' {
				return !n.Mark && n.Key != "groundingMetadata" // which waits for the whole text
			}
			switch text := n.Text(); {
			case !strings.HasSuffix(text, piece) || isLabel(n):
			case text == piece && at >= 0:
				n.Mark, e.slots[at].nodes = true, append(e.slots[at].nodes, n)
			case text == piece && e.late || text != piece && text == string(it.raw):
				n.SetText("")
			}
			return false
		})
	}
}

// maxCopied bounds the deltas of a frame for which it is searched.
const maxCopied = 8

// signBeside notes that a block's signature covers the field key of that block.
func (e *entry) signBeside(block *tree.Node, key string) {
	if signature, text := block.Get("signature"), block.Get(key); signature.Text() != "" && text.Text() != "" {
		e.signed = append(e.signed, signed{node: signature, beside: text, was: text.Text()})
	}
}

// signItem notes that a signature covers an item, which it must then wait for.
func (e *entry) signItem(signature *tree.Node, it *item) {
	if signature.Text() != "" && it != nil {
		e.signed, e.waits = append(e.signed, signed{node: signature, item: it}), append(e.waits, it)
	}
}

func (r *Reply) ready(e *entry) bool {
	for len(e.waits) > 0 && !r.relay.Pending(e.waits[0].id, e.waits[0].kind) {
		e.waits = e.waits[1:]
	}
	return len(e.waits) == 0 && (e.gather == nil || e.gather.closed)
}

// send fills an entry in and writes it, after any text that belongs before it.
func (r *Reply) send(e *entry) {
	r.weight -= e.weight + 256
	r.spill(e)
	if e.data == done {
		r.writef("", done)
		return
	} else if e.root == nil {
		e.root = tree.Must(e.data)
	}
	for _, s := range e.slots {
		text := string(s.item.unsent())
		for _, n := range s.nodes {
			n.SetText(text)
		}
		s.item.carrier, s.item.places = e.root, s.nodes
	}
	for _, again := range e.repeats {
		r.fillRepeat(again)
	}
	for _, s := range e.signed {
		now := s.beside.Text()
		if s.item != nil {
			s.was, now = string(s.item.raw), string(s.item.guarded)
		}
		if now != s.was {
			s.node.SetText(r.Seal(s.was, s.node.Text()))
		}
	}
	r.style.send(e)
	r.sendAlike(e)
}

// spill writes the released text that next has no place for, in frames of its own.
func (r *Reply) spill(next *entry) {
	r.due = slices.DeleteFunc(r.due, func(it *item) bool {
		placed := next != nil && slices.ContainsFunc(next.slots, func(s slot) bool { return s.item == it })
		if it.sent < len(it.guarded) && it.carrier != nil && !placed {
			r.style.delta(it, string(it.unsent()))
		}
		it.listed = it.sent < len(it.guarded)
		return !it.listed
	})
}
