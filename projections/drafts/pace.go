package drafts

import (
	"sync"
	"time"
)

// pace cuts the frames of many stages at once, so that they share wake-ups and writes.
// The pause between rounds grows with their size, which caps frames a second.
type pace struct {
	least, perStage time.Duration

	mu sync.Mutex
	// behind has the stages with something that viewers have not been given.
	behind []*stage
	pause  time.Duration
}

const maxPause = 500 * time.Millisecond

// watchedPace is for drafts that someone has asked for. Frames of the others go mostly
// just to the log, so under load they give way first.
func watchedPace() *pace {
	return &pace{least: 25 * time.Millisecond, perStage: 250 * time.Microsecond}
}

func unwatchedPace() *pace {
	return &pace{least: 50 * time.Millisecond, perStage: 1500 * time.Microsecond}
}

// queue gives a stage a place in the next round.
func (p *pace) queue(s *stage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.behind = append(p.behind, s); len(p.behind) == 1 {
		time.AfterFunc(max(p.pause, p.least), p.round)
	}
}

func (p *pace) round() {
	p.mu.Lock()
	behind := p.behind
	p.behind, p.pause = nil, min(time.Duration(len(behind))*p.perStage, maxPause)
	p.mu.Unlock()
	for _, s := range behind {
		s.mu.Lock()
		s.queued = false
		s.cut()
		s.mu.Unlock()
	}
}
