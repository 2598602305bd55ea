package main

import (
	"fmt"
	"strings"

	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// The wide workloads time one feature through one interface, at its usual size and
// at 10 and 100 times that. A cost for each unit that rises along the line is one
// that grows faster than its input. At the usual size it includes the fixed cost of
// a generation, so it should fall.

// sizes has how often each is repeated, so that none is lost in the noise.
var sizes = []struct{ times, repeats int }{{1, 20}, {10, 4}, {100, 1}}

// trial is one use of the server, of which only act is timed. check may be nil.
type trial struct{ act, check func() error }

// line is one wide workload. prepare makes a trial of a size, in units.
type line struct {
	name, about, unit string
	usual             int
	prepare           func(w *wide, size int) (trial, error)
}

// wide is a server with a mock provider behind it.
type wide struct {
	*bench
	nats     *rig.NATS
	provider *mock.Upstream
	serial   int
}

var lines []line

func registerWide(l line) {
	l.name = "wide/" + l.name
	lines = append(lines, l)
	registerLong(l.name, fmt.Sprintf("%s; %d, %d and %d of them", l.about, l.usual, l.usual*10, l.usual*100), func(b *bench) error {
		return b.goWide(l.measure)
	})
}

func (b *bench) goWide(work func(*wide) error) error {
	w := &wide{bench: b, provider: mock.Start()}
	defer w.provider.Close()
	upstreams, err := mock.Config(b.dir, w.provider)
	if err != nil {
		return err
	}
	if w.nats, err = b.serve(shield + upstreams); err != nil {
		return err
	}
	return work(w)
}

func (l line) measure(w *wide) error {
	// The first use compiles and caches what the others find ready.
	if _, err := l.cost(w, w.scaled(l.usual), 1); err != nil {
		return err
	}
	for i, size := range sizes {
		cost, err := l.cost(w, w.scaled(l.usual*size.times), w.scaled(size.repeats))
		if err != nil {
			return fmt.Errorf("at %d times the usual size: %w", size.times, err)
		}
		if w.figures = append(w.figures, fmt.Sprintf(" %9.2f", cost)); i == len(sizes)-1 {
			w.figures = append(w.figures, fmt.Sprintf(" µs CPU/%s, from %d", l.unit, w.scaled(l.usual)))
		}
	}
	return nil
}

// cost is the server's CPU time for each unit, in microseconds.
func (l line) cost(w *wide, size, repeats int) (_ float64, err error) {
	trials := make([]trial, repeats)
	for i := range trials {
		if trials[i], err = l.prepare(w, size); err != nil {
			return 0, err
		}
	}
	if err := w.projected(); err != nil {
		return 0, err
	}
	cpu, _, err := w.timed(func() error {
		for _, t := range trials {
			if err := t.act(); err != nil {
				return err
			}
		}
		return w.projected()
	})
	for _, t := range trials {
		if err == nil && t.check != nil {
			err = t.check()
		}
	}
	return microsEach(cpu, size*repeats), err
}

// fresh returns a name that the server has not seen.
func (w *wide) fresh() string {
	w.serial++
	return fmt.Sprint("w", w.serial)
}

// savePolicy takes YAML.
func (w *wide) savePolicy(name, yaml string) error {
	_, err := w.server.Call("PUT", "/v1/policies/"+name, `{"yaml":`+rig.Quote(yaml)+`}`)
	return err
}

// list joins count things with commas.
func list(count int, thing func(i int) string) string {
	things := make([]string, count)
	for i := range things {
		things[i] = thing(i)
	}
	return strings.Join(things, ",")
}
