package guard

import "unicode/utf8"

// nextLimit returns the tightest max_chars that the text has not passed.
func (s *Stream) nextLimit() int { return s.plan.sources[s.limits[0]].rule.MaxChars }

// count takes what was just scanned. A limit's hit is the first character past
// it, which scan always reads on its own.
func (s *Stream) count(scanned []byte) {
	s.chars += utf8.RuneCount(scanned)
	for len(s.limits) > 0 && s.chars > s.nextLimit() {
		h := hit{source: s.limits[0], start: s.read - len(scanned), end: s.read}
		if d := s.plan.sources[h.source]; s.action(d.detector) == Mask && h.start < s.cut {
			s.cut, s.cutWith = h.start, d.mask
		}
		s.enqueue(h)
		s.limits, s.busy = s.limits[1:], true
	}
}
