package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftgate/draftgate/scenarios/rig"
)

type options struct {
	scale       float64
	duration    time.Duration
	binary, dir string
	// config goes before a workload's own YAML.
	config string
	tools  tools
	keep   string
}

// bench is one run of one workload, whose files go in dir.
type bench struct {
	options
	server   *rig.Server
	programs []*rig.Program
	figures  []string
	// values are the reported figures, by unit.
	values map[string]float64
}

// measure prints a workload's figures, but only if all of it went right.
func (w workload) measure(opts options, out io.Writer) (values map[string]float64, err error) {
	if opts.dir, err = os.MkdirTemp(opts.dir, "draftgate-bench-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(opts.dir)
	b := &bench{options: opts, values: map[string]float64{}}
	err = w.run(b)
	for _, p := range b.programs {
		p.Close()
	}
	if b.server != nil {
		if err = errors.Join(err, b.server.Close()); err != nil {
			err = fmt.Errorf("%w\nthe server's log:\n%s", err, b.server.Log())
		}
	}
	if err == nil {
		fmt.Fprintf(out, "%-46s%s\n", w.name, strings.Join(b.figures, ""))
	}
	return b.values, err
}

// serve starts the binary, and connects to its NATS.
func (b *bench) serve(yaml string) (nc *rig.NATS, err error) {
	if b.server, err = rig.New(b.dir, b.config+yaml); err != nil {
		return nil, err
	}
	b.server.Binary = b.binary
	if err := b.server.Start(); err != nil {
		return nil, err
	}
	return b.server.Connect()
}

func (b *bench) scaled(count int) int { return max(1, int(float64(count)*b.scale)) }

func (b *bench) report(value float64, unit string) {
	b.values[unit] = value
	b.figures = append(b.figures, fmt.Sprintf(" %10.1f %s", value, unit))
}

// timed returns the server's CPU time, and the time on the clock, that work takes.
func (b *bench) timed(work func() error) (cpu, wall time.Duration, err error) {
	return timed([]int{b.server.PID()}, work)
}

// timed sums the CPU time of several processes.
func timed(pids []int, work func() error) (cpu, wall time.Duration, err error) {
	add := func(sign time.Duration) {
		for _, pid := range pids {
			used, failure := cpuTime(pid)
			cpu, err = cpu+sign*used, errors.Join(err, failure)
		}
	}
	add(-1)
	began := time.Now()
	if err := work(); err != nil {
		return 0, 0, err
	}
	wall = time.Since(began)
	add(+1)
	return cpu, wall, err
}

// projected waits for bbolt, as a list does, so that its share of the work is counted.
func (b *bench) projected() error {
	_, err := b.server.Call("GET", "/v1/generations?limit=1&session=none", "")
	return err
}

func microsEach(d time.Duration, count int) float64 { return d.Seconds() * 1e6 / float64(count) }

// clients is how many producers work at once.
const clients = 64

// each does count jobs, clients at a time, and stops at the first error.
func each(count int, job func(i int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	var workers sync.WaitGroup
	for range clients {
		workers.Go(func() {
			for i := int(next.Add(1) - 1); i < count && failure.Load() == nil; i = int(next.Add(1) - 1) {
				if err := job(i); err != nil {
					failure.CompareAndSwap(nil, &err)
				}
			}
		})
	}
	workers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// tokens are pieces of prose, as a model writes them: about four bytes each.
var tokens = strings.Split(" the| of| and| a| to| in| is| your| order| ship|ped| re|fund| will| be|ing| with| on| day|s| café| 12| that| for|,|.| We| can| not| un|usual|\n", "|")

// generation is one answer, the same in every run.
type generation struct {
	id, text string
	pieces   []string
	// events are indexed by seq.
	events []string
	viewer *rig.Viewer
}

func generations(count, deltas int) []*generation {
	r := rand.New(rand.NewPCG(1, 1))
	all := make([]*generation, count)
	for i := range all {
		pieces := make([]string, deltas)
		for j := range pieces {
			pieces[j] = tokens[r.IntN(len(tokens))]
		}
		all[i] = &generation{id: fmt.Sprint("g", i), text: strings.Join(pieces, ""), pieces: pieces, events: rig.Answer("{}", pieces...)}
	}
	return all
}

func (g *generation) path() string { return "/v1/generations/" + g.id }

// lines are the events after the open, each as a line.
func (g *generation) lines() (lines []string) {
	for _, event := range g.events[1:] {
		lines = append(lines, rig.Lines(event))
	}
	return lines
}

func (g *generation) check(what, state, text string) error {
	if state != "committed" || text != g.text {
		return fmt.Errorf("%s of %s is %s with %.200q, not committed with %.200q", what, g.id, state, text, g.text)
	}
	return nil
}

// viewed waits until the viewer has seen the commit.
func (g *generation) viewed() error {
	seen, err := g.viewer.End()
	if err != nil {
		return err
	}
	return g.check("the draft", seen.State, seen.Text)
}

// result sends a request whose reply must have the committed result.
func (g *generation) result(s *rig.Server, method, route, body string) error {
	view, err := s.Call(method, g.path()+route, body)
	if err != nil {
		return err
	}
	return g.check("the result", view.Get("state").Str, view.Get("result.text").Str)
}
