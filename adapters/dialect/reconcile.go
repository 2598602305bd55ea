package dialect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// part is a buffer that remembers its text, to check repeats against.
type part struct {
	buffer
	said     strings.Builder
	joiner   event.Joiner
	repeated bool
}

// text returns all that the part has said, now that no more deltas are due.
func (p *part) text() string {
	p.said.WriteString(p.joiner.Tail())
	p.joiner = event.Joiner{}
	return p.said.String()
}

func (r *responses) extend(p *part, text string, from Span) {
	p.said.WriteString(p.joiner.Join(text))
	r.write(&p.buffer, text, from)
}

func (r *responses) lost() {
	r.spoil(domain.Gap, "its deltas do not add up to the text that it repeated")
}

// reconcileItems checks parts against the items that repeat them.
func (r *responses) reconcileItems(parts []*part, items []value) {
	repeats := map[event.Kind][]value{}
	for _, item := range items {
		sort := sortOf(item)
		if sort == "" {
			continue
		}
		for _, key := range []string{"summary", "content"} {
			for p := range item.get(key).each() {
				kind, text := partText(p, sort == event.Reasoning)
				repeats[kind] = append(repeats[kind], text)
			}
		}
	}
	for _, kind := range []event.Kind{event.Reasoning, event.Text, event.Refusal} {
		ofKind := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return p.kind != kind })
		// Vendors file the same reasoning under summary, content or both.
		if kind != event.Reasoning || !r.sequence.intact() || !slices.ContainsFunc(ofKind, begun) {
			r.reconcile(kind, ofKind, repeats[kind])
		}
	}
}

func begun(p *part) bool { return p.item != "" }

// reconcile checks the joined text of parts against the joined repeats. If the
// repeats go further, the rest is added. If they say something else, deltas
// were lost or sent twice, and what has been shown cannot be mended.
//
// Text is compared joined because vendors do not keep to their own indexes.
func (r *responses) reconcile(kind event.Kind, parts []*part, repeats []value) {
	had, texts := make([]string, len(parts)), make([]string, len(repeats))
	for i, p := range parts {
		had[i] = p.text()
	}
	for i, v := range repeats {
		texts[i] = v.text()
	}
	said, repeated := strings.Join(had, ""), strings.Join(texts, "")
	if !strings.HasPrefix(repeated, said) {
		// A repeat may be emptied, or leave out parts that were checked before.
		abridged := repeated == "" || len(parts) > 1 && slices.Contains(had, repeated)
		if !abridged && (kind != event.Reasoning || !r.sequence.intact()) {
			r.lost()
		}
		return
	}
	skip := len(said)
	for i, text := range texts {
		if skip >= len(text) {
			skip -= len(text)
			continue
		}
		if len(parts) == 0 || parts[len(parts)-1].closed {
			parts = append(parts, r.newPart(kind))
		}
		p := parts[len(parts)-1]
		r.extend(p, text[skip:], repeats[i].span())
		r.close(&p.buffer)
		skip = 0
	}
}

// reconcileCall is reconcile for the arguments of one call.
func (r *responses) reconcileCall(p *part, repeated string, from Span) {
	r.frame.Role |= Repeat
	p.repeated = true
	if repeated == "" || r.flaw != "" {
		return
	}
	said := p.text()
	rest, continues := strings.CutPrefix(repeated, said)
	switch {
	case continues && !p.closed:
		r.extend(p, rest, from)
	case said == repeated:
	case !p.freeText && sameJSON(said, repeated):
		// The next repeat is likely to be spaced as this one is.
		p.said.Reset()
		p.said.WriteString(repeated)
		r.close(&p.buffer)
	default:
		r.lost()
	}
}

// sameJSON reports whether two texts differ only in spacing, escapes and the
// order of keys.
func sameJSON(a, b string) bool {
	x, y := jsontext.Value(a), jsontext.Value(b)
	order := jsontext.ReorderRawObjects(true)
	return x.Format(order) == nil && y.Format(order) == nil && bytes.Equal(x, y)
}
