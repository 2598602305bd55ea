package guard

import (
	"cmp"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/draftgate/draftgate/domain/guard/automaton"
	"github.com/draftgate/draftgate/domain/guard/entity"
	"github.com/draftgate/draftgate/domain/guard/fold"
)

const endOfText rune = -1

// pending is what has been found and not yet acted on. A hit moves through its
// fields in order. Offsets are those of the view.
type pending struct {
	// busy is set while any of the others holds something.
	busy bool
	// candidates wait for the characters after them, which their check reads.
	candidates []candidate
	// queues hold each source's hits until nothing can begin before them.
	queues []queue
	// masking is the overlapping masks so far, until no more can join.
	masking masking

	// Scratch space.
	due    []hit
	folded []byte
}

type hit struct{ source, start, end int }

type candidate struct {
	hit
	missing int // characters still to come
}

type queue struct {
	source int
	hits   []hit
}

type masking struct {
	open     bool
	from, to int
	with     []byte
}

func lastChar(view []byte) rune {
	if view[len(view)-1] == automaton.Break {
		return endOfText
	}
	r, _ := utf8.DecodeLastRune(view)
	return r
}

// collect takes the hits that reading char has brought.
func (s *Stream) collect(char rune) {
	for _, found := range s.scanner.Hits {
		h, src := hit{found.Pattern, found.Start, found.End}, &s.plan.sources[found.Pattern]
		if !src.raw {
			h.end = h.start + len(fold.TrimRight(s.view(h.start, h.end)))
		}
		if src.every && src.entity.Check != nil {
			s.candidates = append(s.candidates, candidate{h, src.entity.Ahead})
		} else {
			s.enqueue(h)
		}
	}
	if len(s.candidates) == 0 || fold.Rune(char) == fold.Invisible {
		return
	}
	waiting := s.candidates[:0]
	for _, c := range s.candidates {
		if c.missing--; c.missing > 0 && char != endOfText {
			waiting = append(waiting, c)
		} else if s.check(c.hit, s.read) {
			s.enqueue(c.hit)
		}
	}
	s.candidates = waiting
}

// check asks a hit's entity whether it is real, showing it the view up to an offset.
func (s *Stream) check(h hit, to int) bool {
	check := s.plan.sources[h.source].entity.Check
	if check == nil {
		return true
	}
	// Every date is a candidate for something, so a check must not allocate. It
	// keeps none of its strings, which lets them borrow the scratch space.
	s.folded = s.folded[:0]
	part := func(from, to int) string {
		start := len(s.folded)
		s.folded = fold.Append(s.folded, s.view(from, to))
		return unsafe.String(unsafe.SliceData(s.folded[start:]), len(s.folded)-start)
	}
	return check(entity.Candidate{
		Before: part(max(0, h.start-entity.Behind), h.start),
		Text:   part(h.start, h.end),
		After:  part(h.end, to),
	})
}

// enqueue adds a hit that ends no sooner than its source's others. Of two hits
// of which one lies within the other, the outer stays.
func (s *Stream) enqueue(h hit) {
	i, found := slices.BinarySearchFunc(s.queues, h.source, func(q queue, source int) int { return q.source - source })
	if !found {
		s.queues = slices.Insert(s.queues, i, queue{source: h.source})
	}
	hits := s.queues[i].hits
	for len(hits) > 0 && hits[len(hits)-1].start >= h.start {
		hits = hits[:len(hits)-1]
	}
	if len(hits) == 0 || hits[len(hits)-1].end < h.end {
		hits = append(hits, h)
	}
	s.queues[i].hits = hits
}

// frontier returns the earliest offset at which a hit may yet be enqueued.
// Once settle has run, the queued hits too begin no sooner.
func (s *Stream) frontier(lane automaton.Lane) int {
	at := s.scanner.Oldest(lane, s.read)
	for _, c := range s.candidates {
		if c.start < at && s.plan.sources[c.source].lane() == lane {
			at = c.start
		}
	}
	return at
}

// firstHeld returns the offset from which the view has to be withheld.
func (s *Stream) firstHeld() int {
	if s.masking.open {
		return s.masking.from
	}
	return s.frontier(automaton.Holding)
}

// settle acts on the hits before which nothing can begin any more.
func (s *Stream) settle() {
	s.drain(automaton.Watching, s.frontier(automaton.Watching))
	frontier := s.frontier(automaton.Holding)
	s.drain(automaton.Holding, frontier)
	if s.err == nil {
		s.finishMask(frontier)
	}
	s.busy = len(s.candidates) > 0 || len(s.queues) > 0 || s.masking.open
}

// drain acts on a lane's hits that begin before an offset: the leftmost first,
// then the longest, then that of the first rule.
func (s *Stream) drain(lane automaton.Lane, before int) {
	due := s.due[:0]
	for i := range s.queues {
		q := &s.queues[i]
		for len(q.hits) > 0 && q.hits[0].start < before && s.plan.sources[q.source].lane() == lane {
			due, q.hits = append(due, q.hits[0]), q.hits[1:]
		}
	}
	if s.due = due; len(due) == 0 {
		return
	}
	s.queues = slices.DeleteFunc(s.queues, func(q queue) bool { return len(q.hits) == 0 })
	slices.SortFunc(due, func(a, b hit) int { return cmp.Or(a.start-b.start, b.end-a.end, a.source-b.source) })
	// A pattern's raw and folded forms mostly find the same thing.
	due = slices.CompactFunc(due, func(a, b hit) bool {
		return a.start == b.start && a.end == b.end && s.plan.sources[a.source].detector == s.plan.sources[b.source].detector
	})
	for _, h := range due {
		if !s.plan.sources[h.source].every && !s.check(h, h.end) {
			continue
		}
		if blocked := s.act(h); blocked != nil {
			s.fail(blocked)
			return
		}
	}
}
