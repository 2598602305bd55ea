// Package quota meters the tokens that one key spends in a sliding window.
package quota

import "time"

// steps is the number of parts in which a window slides. A charge counts for the
// whole window, and for at most one step longer.
const steps = 256

// Meter has a fixed size, however many charges it takes. It is not safe for
// concurrent use.
type Meter struct {
	limit int64
	step  time.Duration
	// spent has the tokens of each of the steps up to latest, and total their sum.
	spent  [steps + 1]int64
	latest int64
	total  int64
}

// New returns a meter that allows limit tokens in any stretch of length per.
func New(limit int64, per time.Duration) *Meter {
	return &Meter{limit: limit, step: (per + steps - 1) / steps}
}

func (m *Meter) slot(step int64) *int64 { return &m.spent[step%(steps+1)] }

// advance forgets what is too old at a time, and returns the step of that time.
func (m *Meter) advance(at time.Time) int64 {
	now := at.UnixNano() / int64(m.step)
	for step := max(m.latest+1, now-steps); step <= now; step++ {
		m.total -= *m.slot(step)
		*m.slot(step) = 0
	}
	m.latest = max(m.latest, now)
	return now
}

// Add counts tokens at a time, whatever the limit. To settle a reservation, add
// the difference, which may be negative, at the time of that reservation.
func (m *Meter) Add(at time.Time, tokens int64) {
	if step := m.advance(at); step >= m.latest-steps {
		*m.slot(step) += tokens
		m.total += tokens
	}
}

// Reserve takes need tokens and as many of extra more as are left. If need does
// not fit it takes none, and wait is the time until it does, or the whole window
// if it never will.
func (m *Meter) Reserve(now time.Time, need, extra int64) (taken int64, wait time.Duration) {
	m.advance(now)
	left := m.limit - m.total
	if need <= left {
		taken = need + min(extra, left-need)
		m.Add(now, taken)
		return taken, 0
	}
	for step := m.latest - steps; step <= m.latest; step++ {
		if left += *m.slot(step); need <= left {
			return 0, time.Unix(0, (step+steps+1)*int64(m.step)).Sub(now)
		}
	}
	return 0, steps * m.step
}
