package automaton

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// cacheBytes bounds the states that one Machine keeps.
const cacheBytes = 16 << 20

// Machine is the DFA of a list of patterns. Any number of scanners may use it
// at once; one takes a lock only to add an edge that is not there yet.
type Machine struct {
	alphabet *alphabet
	start    *state

	mu      sync.Mutex
	stepper stepper
	states  map[string]*state
	key     []byte
	size    int
	budget  int
}

// thread is one way in which a pattern may still match. Threads that began at
// the same offset form a group; groups are numbered from the oldest.
type thread struct{ pattern, pc, group int32 }

// ending is a match that ended just before the character last read. Its group
// is numbered as in the state before.
type ending struct{ pattern, group int32 }

// shape is what tells states apart.
type shape struct {
	threads []thread
	endings []ending
	// kept lists the groups of the state before that live on. A group that
	// begins with the character last read comes after them.
	kept []int32
	// raw and folded are the character last read, as far as boundaries care.
	raw, folded rune
}

// state does not change once it is made, but for its edges.
type state struct {
	next []atomic.Pointer[state]
	// slot is len(kept) if arriving takes no more than noting the offset there,
	// and otherwise too large for any scanner.
	slot int
	// oldest is each lane's first group, or -1.
	oldest [lanes]int32
	shape
}

// New returns the machine of the patterns. Hits name a pattern by its index.
func New(patterns []Pattern) *Machine {
	m := &Machine{
		alphabet: newAlphabet(patterns),
		stepper:  newStepper(patterns),
		states:   map[string]*state{},
		budget:   cacheBytes,
	}
	m.start = m.intern(&shape{raw: endOfText, folded: endOfText})
	return m
}

// extend adds the edge that leaves from on a class of characters.
func (m *Machine) extend(from *state, class int32) *state {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size > m.budget {
		m.forget()
	}
	to := m.intern(m.stepper.step(&from.shape, m.alphabet.samples[class]))
	from.next[class].Store(to)
	return to
}

// forget empties the cache. Scanners carry on from the states they are in;
// cutting the edges keeps those few from holding all the others in memory.
func (m *Machine) forget() {
	for _, s := range m.states {
		s.cut()
	}
	m.start.cut()
	clear(m.states)
	m.size = 0
}

func (s *state) cut() {
	for i := range s.next {
		if s.next[i].Load() != nil {
			s.next[i].Store(nil)
		}
	}
}

func (m *Machine) intern(sh *shape) *state {
	m.key = sh.appendKey(m.key[:0])
	if s := m.states[string(m.key)]; s != nil {
		return s
	}
	s := &state{
		next:   make([]atomic.Pointer[state], len(m.alphabet.samples)),
		slot:   len(sh.kept),
		oldest: [lanes]int32{-1, -1},
		shape:  shape{slices.Clone(sh.threads), slices.Clone(sh.endings), slices.Clone(sh.kept), sh.raw, sh.folded},
	}
	if n := len(s.kept); len(s.endings) > 0 || n > 0 && int(s.kept[n-1]) != n-1 {
		s.slot = math.MaxInt
	}
	for _, t := range s.threads {
		if oldest := &s.oldest[m.stepper.patterns[t.pattern].Lane]; *oldest < 0 || t.group < *oldest {
			*oldest = t.group
		}
	}
	m.states[string(m.key)] = s
	const overhead = 200
	m.size += overhead + 8*len(s.next) + 2*len(m.key)
	return s
}

func (sh *shape) appendKey(key []byte) []byte {
	put := func(values ...int32) {
		for _, v := range values {
			key = binary.LittleEndian.AppendUint32(key, uint32(v))
		}
	}
	put(sh.raw, sh.folded, int32(len(sh.kept)), int32(len(sh.endings)))
	put(sh.kept...)
	for _, e := range sh.endings {
		put(e.pattern, e.group)
	}
	for _, t := range sh.threads {
		put(t.pattern, t.pc, t.group)
	}
	return key
}
