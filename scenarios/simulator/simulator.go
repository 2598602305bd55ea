// Package simulator drives the real engine, on the in-memory ports, through faults
// that are drawn from a seed.
//
// [Run] plays one story: producers commit and retry calls, people approve, cancel
// and resolve, while nodes crash and the ledger, the tool and the notices misbehave.
// Then the faults stop, and the nodes get time to finish. [Check] judges what is
// left behind, and knows nothing of the engine or its rules.
//
//	go test ./scenarios/simulator                                 # 2,000 seeds
//	go test ./scenarios/simulator -run TestSeeds -seed 17 -v      # one, with its trace
//
// A seed fixes the story and the fate of every step. It does not fix the order of
// goroutines that wake at the same instant, so now and then two runs of it differ.
package simulator

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/scenarios/memory"
)

// Faults happen during the storm. The calm after it outlasts two of the engine's
// longest pauses.
const (
	storm = 25 * time.Second
	calm  = 130 * time.Second
)

// Options set up one run.
type Options struct {
	Seed uint64
	// CrashAt, if not 0, takes the place of all other faults: the node crashes at
	// this step and no other. There is one before and one after each write and call.
	CrashAt int
	// Tamper may wrap the ports of a node that is about to start.
	Tamper func(ports *engine.Config, crash func())
}

// Report is what a run leaves behind.
type Report struct {
	Evidence
	// Trace has a line for each thing that happened, and Tally counts them by kind.
	Trace []string
	Tally map[string]int
	// Steps counts the points at which a node could have crashed.
	Steps int
}

// world is everything that outlives a crash.
type world struct {
	Options
	began  time.Time
	ledger memory.Ledger
	bank   bank
	layout string
	nodes  []*node
	// These are the chances, for each step, of a fault of that part.
	crashes, ledgerFaults, toolFaults, noticeFaults float64
	// tightAt is when the stricter policy is put in place, for the next start.
	tightAt time.Duration
	actors  sync.WaitGroup

	mu     sync.Mutex
	report Report
	throws map[string]uint64
	leases map[string]time.Time
	// firstDigest is what people saw of each action first.
	firstDigest map[string]string
}

// Run plays a seed. It must be called inside a testing/synctest bubble.
func Run(o Options) Report {
	w := &world{Options: o, began: time.Now(), tightAt: storm + calm, throws: map[string]uint64{}, firstDigest: map[string]string{}}
	w.report.Tally = map[string]int{}
	w.bank = bank{w: w, books: map[string]*entry{}}
	w.layout, w.leases = alone, map[string]time.Time{}
	d := w.dice("weather")
	if o.CrashAt == 0 {
		// Each run leaves some faults out, so that the others get further.
		w.crashes, w.ledgerFaults = pick(d, 0, 0.02, 0.08), pick(d, 0, 0.05, 0.25)
		w.toolFaults, w.noticeFaults = pick(d, 0.2, 0.6, 0.9), pick(d, 0, 0.5, 0.9)
		w.tightAt, w.layout = pick(d, w.tightAt, d.upTo(storm/2)), pick(d, alone, alone, alone, strangers, cluster)
	}
	w.note("world", w.layout, "")
	w.nodes = []*node{{w: w, name: "node1", inbox: new(memory.Inbox)}}
	switch w.layout {
	case strangers:
		w.nodes = append(w.nodes, &node{w: w, name: "node2", inbox: new(memory.Inbox)})
	case cluster:
		w.nodes = append(w.nodes, &node{w: w, name: "node2", inbox: w.nodes[0].inbox})
	}
	stop := make(chan struct{})
	var running sync.WaitGroup
	for _, n := range w.nodes {
		running.Go(func() { n.supervise(stop) })
	}
	w.tell(w.dice("story"))
	time.Sleep(storm)
	w.note("world", "calm", "")
	hung := time.AfterFunc(time.Hour, func() { panic(fmt.Sprintf("seed %d: a request is never answered", o.Seed)) })
	w.actors.Wait()
	hung.Stop()
	time.Sleep(calm)

	w.mu.Lock()
	w.report.Ledger, w.report.End = w.ledger.Entries(), time.Now()
	w.mu.Unlock()
	close(stop)
	running.Wait()
	w.bank.busy.Wait()
	return w.report
}

// strikes reports whether a fault with this chance happens now.
func (w *world) strikes(d dice, chance float64) bool {
	return d.Float64() < chance && time.Since(w.began) < storm
}

// note adds a line to the trace.
func (w *world) note(who, kind, detail string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report.Tally[kind]++
	w.report.Trace = append(w.report.Trace, fmt.Sprintf("%9.4fs %-6s %s %s", time.Since(w.began).Seconds(), who, kind, detail))
}

// witness adds to the evidence, at the ledger's present length.
func (w *world) witness(add func(e *Evidence, seq uint64)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	add(&w.report.Evidence, uint64(len(w.ledger.Entries())))
}

type dice struct{ *rand.Rand }

// dice gives each purpose a series of its own, so that what one goroutine draws does
// not depend on how far the others have come.
func (w *world) dice(purpose string) dice {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.throws[purpose]++
	h := fnv.New64a()
	fmt.Fprint(h, w.throws[purpose], purpose, w.Seed)
	return dice{rand.New(rand.NewPCG(w.Seed, h.Sum64()))}
}

func (d dice) upTo(limit time.Duration) time.Duration { return time.Duration(d.Int64N(int64(limit))) }

// pause is as likely to fall between two writes as to outlast a timeout.
func (d dice) pause() time.Duration {
	return d.upTo(pick(d, 10*time.Millisecond, 50*time.Millisecond, time.Second, 5*time.Second))
}

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// short is enough of an id or a digest to tell it apart in a trace.
func short(id string) string { return id[max(len(id)-6, 0):] }
