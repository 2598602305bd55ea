package automaton

import "unicode/utf8"

// Hit is a match of one pattern. It ends just before the character last read,
// with any invisible characters that a folded pattern skipped on the way there.
//
// Unless the pattern has Every, a later hit of the same pattern voids the ones
// that do not begin before it. A hit is final once Oldest has passed its Start.
type Hit struct{ Pattern, Start, End int }

// Scanner is the position of one text in a Machine.
type Scanner struct {
	// Hits are what the last call of Scan found.
	Hits []Hit

	machine *Machine
	at      *state
	starts  []int // the offset at which each group began
}

// Scanner returns a scanner at the beginning of a text.
func (m *Machine) Scanner() Scanner { return Scanner{machine: m, at: m.start} }

// Scan reads whole characters of text, whose first byte has the given offset.
// It stops after the first one that brings hits, and returns the bytes read.
func (s *Scanner) Scan(text []byte, offset int) int {
	s.Hits = s.Hits[:0]
	at, alphabet := s.at, s.machine.alphabet
	i := 0
	for i < len(text) {
		var class int32
		size := 1
		if c := text[i]; c < utf8.RuneSelf {
			class = alphabet.ascii[c]
		} else {
			class, size = alphabet.wide(text[i:])
		}
		next := at.next[class].Load()
		if next == nil {
			next = s.machine.extend(at, class)
		}
		at = next
		if uint(at.slot) < uint(len(s.starts)) {
			// Where no group begins, this writes to a slot that is not in use.
			s.starts[at.slot] = offset + i
		} else if s.arrive(at, offset+i); len(s.Hits) > 0 {
			i += size
			break
		}
		i += size
	}
	s.at = at
	return i
}

func (s *Scanner) arrive(at *state, offset int) {
	for _, e := range at.endings {
		s.Hits = append(s.Hits, Hit{int(e.pattern), s.starts[e.group], offset})
	}
	for i, group := range at.kept {
		s.starts[i] = s.starts[group]
	}
	s.starts = append(s.starts[:len(at.kept)], offset)
	s.starts = s.starts[:cap(s.starts)]
}

// Oldest returns the earliest offset at which a hit still to come in the lane
// can begin, given the offset up to which the text has been read.
func (s *Scanner) Oldest(lane Lane, read int) int {
	if group := s.at.oldest[lane]; group >= 0 {
		return s.starts[group]
	}
	return read
}
