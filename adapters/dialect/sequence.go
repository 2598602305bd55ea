package dialect

import (
	"cmp"
	"hash/maphash"
	"slices"
)

var seed = maphash.MakeSeed()

// sequence follows the numbers of Responses events. Some vendors send none, or
// always the same one, so an event is a duplicate only if it also says what the
// first event under its number said.
type sequence struct {
	seen []numbered // in rising order
	// skipped is set if numbers are missing, and irregular if an event had none
	// or an old one.
	skipped, irregular bool
	// reused is set once a number has stood for two events, and so tells nothing.
	reused bool
}

type numbered struct {
	number int64
	sum    uint64
}

// intact reports whether the numbers prove that no event was lost.
func (s *sequence) intact() bool { return !s.skipped && !s.irregular }

// duplicate notes an event, and reports whether it is among the last window.
func (s *sequence) duplicate(e value, kind []byte, window int) bool {
	field := e.get("sequence_number")
	if !field.exists() {
		s.irregular = true
		return false
	}
	opening := string(kind) == "response.created"
	// Padding and item ids may differ when an event is sent again.
	said := e.get("delta").or(e.get("item").get("call_id"))
	if opening {
		said = e.get("response").get("id")
	}
	now := numbered{field.index(), maphash.Bytes(seed, kind) + 3*maphash.Bytes(seed, said.tag())}
	if len(s.seen) == 0 {
		s.skipped = now.number > 0 && !opening
	} else if last := s.seen[len(s.seen)-1].number; now.number > last {
		s.skipped = s.skipped || now.number > last+1
	} else {
		i, found := slices.BinarySearchFunc(s.seen, now.number, func(n numbered, number int64) int { return cmp.Compare(n.number, number) })
		if found && s.seen[i] == now && !s.reused {
			return true
		}
		s.irregular, s.reused = true, s.reused || found
		return false
	}
	if len(s.seen) > 2*window {
		s.seen = slices.Delete(s.seen, 0, window)
	}
	s.seen = append(s.seen, now)
	return false
}
