package automaton

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain/guard/fold"
)

// endOfText stands for the character before a text and the one after it.
const endOfText rune = -1

// alphabet sorts characters into classes that no pattern tells apart, so that a
// state needs one edge per class. Class 0 is Break.
type alphabet struct {
	ascii   [utf8.RuneSelf]int32
	bounds  []rune  // the first character of each interval
	classes []int32 // the class of each interval
	samples []rune  // a character of each class
}

func newAlphabet(patterns []Pattern) *alphabet {
	sets := runeSets(patterns)
	a := &alphabet{bounds: []rune{0}, samples: []rune{endOfText}}
	for _, set := range sets {
		for i := 0; i < len(set); i += 2 {
			a.bounds = append(a.bounds, set[i], set[i+1]+1)
		}
	}
	for _, g := range fold.Ranges {
		a.bounds = append(a.bounds, g.Lo, g.Hi+1)
		for r := g.Lo + 1; r <= g.Hi && g.To != fold.Invisible; r++ {
			a.bounds = append(a.bounds, r)
		}
	}
	slices.Sort(a.bounds)
	a.bounds = slices.Compact(a.bounds)

	parts := a.partition(sets)
	anyRaw := slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Raw })
	type views struct{ raw, folded int }
	known := map[views]int32{}
	for i, r := range a.bounds {
		v := views{folded: -1}
		if f := fold.Rune(r); f != fold.Invisible {
			v.folded = parts[a.interval(f)]
		}
		if anyRaw {
			v.raw = parts[i]
		}
		if known[v] == 0 {
			known[v] = int32(len(a.samples))
			a.samples = append(a.samples, r)
		}
		a.classes = append(a.classes, known[v])
	}
	for c := range a.ascii {
		a.ascii[c] = a.classes[a.interval(rune(c))]
	}
	return a
}

// partition numbers the intervals so that two get the same number only if they
// lie in the same sets.
func (a *alphabet) partition(sets [][]rune) []int {
	parts, count := make([]int, len(a.bounds)), 0
	renamed := map[int]int{}
	for _, set := range sets {
		clear(renamed)
		for i := 0; i < len(set); i += 2 {
			for j := a.interval(set[i]); a.bounds[j] <= set[i+1]; j++ {
				if renamed[parts[j]] == 0 {
					count++
					renamed[parts[j]] = count
				}
				parts[j] = renamed[parts[j]]
			}
		}
	}
	return parts
}

func (a *alphabet) interval(r rune) int {
	i, found := slices.BinarySearch(a.bounds, r)
	if !found {
		i--
	}
	return i
}

// wide returns the class and size of the first character, which is not ASCII.
func (a *alphabet) wide(text []byte) (class int32, size int) {
	if text[0] == Break {
		return 0, 1
	}
	r, size := utf8.DecodeRune(text)
	return a.classes[a.interval(r)], size
}

// runeSets returns, as pairs of bounds, each set of characters that an
// instruction or a boundary asks about.
func runeSets(patterns []Pattern) [][]rune {
	sets := [][]rune{
		fold.Letters, {0, utf8.RuneSelf - 1}, {'\n', '\n'}, {'_', '_'}, {'\\', '\\'}, {'n', 'n', 'r', 'r', 't', 't'},
		{'%', '%'}, {'0', '9'}, {'A', 'F', 'a', 'f'}, {'[', '['}, {';', ';'}, {'m', 'm'},
	}
	seen := map[string]bool{}
	var key []byte
	for _, p := range patterns {
		for i := range p.Prog.Inst {
			inst := &p.Prog.Inst[i]
			if len(inst.Rune) == 0 {
				continue
			}
			key = append(key[:0], byte(inst.Arg))
			for _, r := range inst.Rune {
				key = binary.AppendUvarint(key, uint64(r))
			}
			if !seen[string(key)] {
				seen[string(key)] = true
				sets = append(sets, runeSet(inst))
			}
		}
	}
	return sets
}

func runeSet(inst *syntax.Inst) []rune {
	if len(inst.Rune) > 1 {
		return inst.Rune
	}
	first := inst.Rune[0]
	set := []rune{first, first}
	if syntax.Flags(inst.Arg)&syntax.FoldCase != 0 {
		for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
			set = append(set, r, r)
		}
	}
	return set
}
