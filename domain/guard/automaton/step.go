package automaton

import (
	"regexp/syntax"
	"slices"
	"unicode"

	"github.com/draftgate/draftgate/domain/guard/fold"
)

// stepper works out the state that follows another, as a Pike machine would.
//
// A search for the next match begins as soon as one ends, at the lowest
// priority, even though the one before may yet grow and void it. That is why no
// text has to be read twice.
type stepper struct {
	patterns []Pattern
	out      shape
	numbers  []int32
	openings map[opening][]thread

	// An instruction is marked when its entry equals the set's current stamp.
	visited, queued marks

	// The pattern being advanced, and what it reads.
	index int32
	char  rune
	empty syntax.EmptyOp
}

// opening is what decides the threads with which a pattern begins.
type opening struct {
	pattern int32
	char    rune
	empty   syntax.EmptyOp
}

const maxOpenings = 1 << 15

type marks struct {
	at    []uint64
	stamp uint64
}

func (m *marks) clear() { m.stamp++ }

// add reports whether pc was not marked yet.
func (m *marks) add(pc uint32) bool {
	fresh := m.at[pc] != m.stamp
	m.at[pc] = m.stamp
	return fresh
}

func newStepper(patterns []Pattern) stepper {
	size := 0
	for _, p := range patterns {
		size = max(size, len(p.Prog.Inst))
	}
	return stepper{
		patterns: patterns,
		openings: map[opening][]thread{},
		visited:  marks{at: make([]uint64, size)},
		queued:   marks{at: make([]uint64, size)},
	}
}

// step returns the shape after reading r. It is valid until the next call.
func (s *stepper) step(from *shape, r rune) *shape {
	folded := fold.Rune(r)
	s.out = shape{s.out.threads[:0], s.out.endings[:0], s.out.kept[:0], endOfText, from.folded}
	if folded != fold.Invisible {
		s.out.folded = remember(from.folded, folded)
	}
	fresh := int32(len(from.kept)) + 1 // above every group of from
	rest := from.threads
	for i, p := range s.patterns {
		s.index = int32(i)
		n := 0
		for n < len(rest) && rest[n].pattern == s.index {
			n++
		}
		switch {
		case p.Raw:
			s.out.raw = remember(from.raw, r)
			s.advance(rest[:n], from.raw, r, fresh)
		case folded == fold.Invisible:
			s.out.threads = append(s.out.threads, rest[:n]...)
		default:
			s.advance(rest[:n], from.folded, folded, fresh)
		}
		rest = rest[n:]
	}
	s.renumber(fresh)
	return &s.out
}

// remember reduces r to a sample of the characters that act like it at a
// boundary. The end of a written-out \n, \r, \t or %20, or of a terminal's
// colour code such as [1;32m, is like an underscore: \b takes it for part of a
// word, but a token may begin after it. '0' and '1' stand for the way there.
func remember(before, r rune) rune {
	switch {
	case r == endOfText, r == '\n', r == '\\', r == '_', r == '%', r == '[':
		return r
	case before == '\\' && (r == 'n' || r == 'r' || r == 't'):
		return '_'
	case before == '%' && unicode.Is(unicode.ASCII_Hex_Digit, r):
		return '0'
	case before == '0' && unicode.Is(unicode.ASCII_Hex_Digit, r):
		return '_'
	case (before == '[' || before == '1') && '0' <= r && r <= '9':
		return '1'
	case before == '1' && r == ';':
		return '['
	case before == '1' && r == 'm':
		return '_'
	case syntax.IsWordChar(r):
		return 'a'
	case fold.IsLetter(r):
		return 'é'
	default:
		return ' '
	}
}

// advance moves one pattern's threads over char, and starts a new one.
func (s *stepper) advance(threads []thread, before, char rune, fresh int32) {
	p := &s.patterns[s.index]
	s.char, s.empty = char, syntax.EmptyOpContext(before, char)
	s.visited.clear()
	s.queued.clear()
	for i, t := range threads {
		if p.Every && i > 0 && t.group != threads[i-1].group {
			s.visited.clear()
			s.queued.clear()
		}
		if s.follow(p, uint32(t.pc), t.group) {
			break
		}
	}
	if p.Token && fold.IsLetter(before) {
		return
	}
	s.visited.clear()
	if !p.Every {
		s.follow(p, uint32(p.Prog.Start), fresh)
		return
	}
	// These threads owe nothing to the older ones, so they can be looked up. A
	// list of Chinese keywords has thousands of first characters to try.
	key, n := opening{s.index, char, s.empty}, len(s.out.threads)
	if known, ok := s.openings[key]; ok {
		for _, t := range known {
			s.out.threads = append(s.out.threads, thread{t.pattern, t.pc, fresh})
		}
		return
	}
	s.queued.clear()
	s.follow(p, uint32(p.Prog.Start), fresh)
	if len(s.openings) >= maxOpenings {
		clear(s.openings)
	}
	s.openings[key] = slices.Clone(s.out.threads[n:])
}

// follow runs a thread up to the instructions that read a character. It reports
// whether a match has cut off all threads of lower priority.
func (s *stepper) follow(p *Pattern, pc uint32, group int32) (cut bool) {
	for s.visited.add(pc) {
		inst := &p.Prog.Inst[pc]
		switch inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			if s.follow(p, inst.Out, group) {
				return true
			}
			pc = inst.Arg
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^s.empty != 0 {
				return false
			}
			pc = inst.Out
		case syntax.InstNop, syntax.InstCapture:
			pc = inst.Out
		case syntax.InstMatch:
			if p.Token && fold.IsLetter(s.char) {
				return false
			}
			s.out.endings = append(s.out.endings, ending{s.index, group})
			return !p.Every
		case syntax.InstFail:
			return false
		default:
			if s.char != endOfText && inst.MatchRune(s.char) && s.queued.add(inst.Out) {
				s.out.threads = append(s.out.threads, thread{s.index, int32(inst.Out), group})
			}
			return false
		}
	}
	return false
}

// renumber closes the gaps that dead groups have left.
func (s *stepper) renumber(fresh int32) {
	s.numbers = slices.Grow(s.numbers[:0], int(fresh)+1)[:fresh+1]
	clear(s.numbers)
	for _, t := range s.out.threads {
		s.numbers[t.group] = 1
	}
	for group, alive := range s.numbers {
		s.numbers[group] = int32(len(s.out.kept))
		if alive == 1 && int32(group) != fresh {
			s.out.kept = append(s.out.kept, int32(group))
		}
	}
	for i := range s.out.threads {
		t := &s.out.threads[i]
		t.group = s.numbers[t.group]
	}
}
