package reply

import (
	"slices"

	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain/event"
)

// gather is a text that comes in pieces and is no part of the answer, such as the
// input of a tool that the provider runs. The frame of its first piece waits, and
// gets all of it, guarded whole.
type gather struct {
	key  string
	node *tree.Node
	// kept are strings that may as well be texts of their own, the first included.
	// They all wait, and are joined only if a rule matches across them.
	kept   []*tree.Node
	text   []byte
	chars  event.Joiner
	closed bool
}

// maxGathers bounds the texts that are gathered at once. Any more are dropped.
const maxGathers = 64

// addPiece returns the gather that has taken a piece, or nil if there is no room.
func (r *Reply) addPiece(key string, piece *tree.Node) *gather {
	i := slices.IndexFunc(r.gathers, func(g *gather) bool { return g.key == key })
	if i < 0 {
		if len(r.gathers) == maxGathers {
			return nil
		}
		i, r.gathers = len(r.gathers), append(r.gathers, &gather{key: key, node: piece})
	}
	g := r.gathers[i]
	g.text = append(g.text, g.chars.Join(piece.Text())...)
	r.weight += len(piece.String())
	return g
}

// gatherInto takes a piece, and reports whether it is the first under its key.
func (r *Reply) gatherInto(e *entry, key string, piece *tree.Node) bool {
	g := r.addPiece(key, piece)
	if g == nil || g.node != piece {
		return false
	}
	e.gather, piece.Mark = g, true
	return true
}

// gatherInside takes each string inside n as what may be a piece, by its path.
func (r *Reply) gatherInside(e *entry, path string, n *tree.Node) {
	for _, kid := range n.Kids() {
		r.gatherInside(e, path+"."+kid.Key, kid)
	}
	if !isProse(n) {
		return
	}
	if g := r.addPiece(path, n); g != nil {
		e.gather, g.kept = g, append(g.kept, n)
	} else {
		n.SetText("")
	}
}

// closeGathers guards the gathered texts, now that they are whole.
func (r *Reply) closeGathers() {
	for _, g := range r.gathers {
		r.refused = false
		if guarded := r.text(string(g.text)); g.kept == nil || guarded != string(g.text) {
			blank(g.kept...)
			g.node.SetText(guarded)
		}
		r.weight, g.closed = r.weight-len(g.text), !r.refused
	}
	r.gathers = nil
}
