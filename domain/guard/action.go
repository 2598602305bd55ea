package guard

import (
	"cmp"
	"slices"

	"github.com/draftgate/draftgate/domain/guard/automaton"
)

// MaxMatches bounds the matches that a Stream keeps, besides one that blocks.
const MaxMatches = 1000

// log is the record of what the rules did.
type log struct {
	matches []Match
	omitted int
}

// Matches returns the matches settled so far, in order of their Start.
func (s *Stream) Matches() []Match {
	matches := slices.Clone(s.matches)
	for i := range matches {
		if m := &matches[i]; m.Type == TypeMaxChars && m.Action != Block {
			m.End = s.offset(s.read)
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	return matches
}

// Omitted returns the number of matches that were acted on but, for MaxMatches,
// not kept.
func (s *Stream) Omitted() int { return s.omitted }

// action returns what a detector does in this text. Arguments cannot be
// rewritten and JSON cannot be cut short, so those masks block.
func (s *Stream) action(d *detector) Action {
	if d.action == Mask && (s.arguments || s.json != nil && d.rule.Type == TypeMaxChars) {
		return Block
	}
	return d.action
}

// act records a hit and carries out its action. Hits that hold text come in order.
func (s *Stream) act(h hit) *Blocked {
	d := s.plan.sources[h.source].detector
	action := s.action(d)
	s.record(h, d, action)
	if action == Flag || action == Mask && d.rule.Type == TypeMaxChars {
		return nil
	}
	next := masking{open: true, from: h.start, to: h.end, with: d.mask}
	if s.json != nil && d.rule.Type != TypeMaxChars {
		next.from, next.to, next.with = s.json.Replace(h.start, h.end, d.mask)
	}
	if s.finishMask(next.from); s.masking.open {
		s.masking.to = max(s.masking.to, next.to)
	} else {
		s.masking = next
	}
	if action == Mask {
		return nil
	}
	s.safe = s.offset(s.masking.from)
	return &Blocked{s.matches[len(s.matches)-1]}
}

func (s *Stream) record(h hit, d *detector, action Action) {
	if len(s.matches) >= MaxMatches && action != Block {
		s.omitted++
		return
	}
	m := Match{
		Rule: d.rule.Name, Type: d.rule.Type, Entity: d.entity.Name, Action: action,
		Start: s.offset(h.start), End: s.offset(h.end),
	}
	if m.Type != TypeMaxChars {
		m.Text = string(s.view(h.start, h.end))
	}
	s.matches = append(s.matches, m)
}

// finishMask releases the open mask if no hit from an offset on can overlap it.
func (s *Stream) finishMask(from int) {
	if m := &s.masking; m.open && m.to <= from {
		s.release(s.offset(m.from))
		s.replace(s.offset(m.to), m.with)
		m.open = false
	}
}

// fail ends the text. Flags that were waiting their turn are recorded as they stand.
func (s *Stream) fail(err error) {
	s.err = err
	s.drain(automaton.Watching, s.read)
}
