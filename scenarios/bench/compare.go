package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The units of the figures that are compared.
const (
	cpuPerDelta   = "µs CPU/delta"
	peakMemory    = "MiB at peak"
	firstContent  = "ms to the first content"
	commitRate    = "commits/s"
	perGeneration = "KiB/generation"
)

// The contestants.
const (
	own       = "draftgate"
	floor     = "bare proxy"
	direct    = "no gateway"
	aPortkey  = "Portkey"
	durable   = "Durable Streams"
	resumable = "resumable-stream"
	jetStream = "bare JetStream"
)

const (
	rounds = 3
	shield = "policies: {default: {guardrails: [{preset: pii_shield}]}}\n"
)

// contest is one workload, which draftgate and its peers take in turn.
type contest struct {
	name, about string
	entries     []entry
	targets     []target
}

type entry struct {
	who string
	run func(*bench) error
}

var contests = []contest{
	{"gateway/paced", "Gateway: 200 streams, 50 deltas a second each", gateways(relayLoad{200, 250, 50, 1}), []target{
		{cpuPerDelta, aPortkey, atMost, 0.4},
		{cpuPerDelta, floor, atMost, 1.4},
		{peakMemory, aPortkey, atMost, 0.5},
	}},
	{"gateway/burst", "Gateway: bursts of 64 streams, 500 deltas each", gateways(relayLoad{64, 500, 0, 5}), []target{
		{cpuPerDelta, aPortkey, atMost, 0.25},
		{cpuPerDelta, floor, atMost, 3.5},
	}},
	{"gateway/single", "Gateway: one stream at a time", append(gateways(oneStream), entry{direct, oneStream.through(noGateway)}), []target{
		{firstContent, direct, addsAtMost, 1},
	}},
	// To meet a target against both peers is to meet it against the better one.
	{"nats/burst", "NATS: a burst of 64 × 500 deltas, a message each", transports(overNATS, 500, 0), []target{
		{cpuPerDelta, durable, atMost, 1.0 / 3},
		{cpuPerDelta, resumable, atMost, 1.0 / 3},
	}},
	{"nats/batches", "NATS: the same burst, batched as for Durable Streams", transports(overNATSInBatches, 500, 0)[:2], []target{
		{cpuPerDelta, durable, atMost, 1.0 / 3},
	}},
	{"nats/paced", "NATS: 64 streams, 50 deltas a second each", transports(overNATS, 250, 20*time.Millisecond), []target{
		{cpuPerDelta, durable, atMost, 0.5},
		{cpuPerDelta, resumable, atMost, 0.5},
	}},
	{"commits", "Short generations over NATS, synced", []entry{{own, natsCommits}, {jetStream, bareCommits}}, []target{
		{commitRate, jetStream, atLeast, 0.7},
	}},
	{"memory", "10,000 open generations, a viewer each", []entry{{own, memory}}, []target{
		{perGeneration, "", staysWithin, 50},
	}},
}

var oneStream = relayLoad{1, 5, 50, 30}

func gateways(l relayLoad) []entry {
	return []entry{{own, l.through(ownGateway)}, {floor, l.through(bareProxy)}, {aPortkey, l.through(portkey)}}
}

func transports(connect feed, count int, pause time.Duration) []entry {
	return []entry{
		{own, deltas(ownTransport(connect, true), count, pause)},
		{durable, deltas(durableStreams, count, pause)},
		{resumable, deltas(resumableStream, count, pause)},
	}
}

// outcome is what a contest found. Who is in missing has no figures.
type outcome struct {
	contest
	// samples has the figures of each round, by contestant.
	samples map[string][]map[string]float64
	missing map[string]error
}

func (o outcome) median(who, unit string) (value float64, ok bool) {
	var values []float64
	for _, figures := range o.samples[who] {
		values = append(values, figures[unit])
	}
	if len(values) == 0 {
		return 0, false
	}
	return middle(values), true
}

func middle(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// hold lets the contestants take turns, each on a fresh server, so that a spell of
// noise falls on all alike. One that cannot run, or is wrong once, is left out.
func (c contest) hold(opts options, progress io.Writer) outcome {
	o := outcome{c, map[string][]map[string]float64{}, map[string]error{}}
	for range rounds {
		for _, e := range c.entries {
			if o.missing[e.who] != nil {
				continue
			}
			figures, err := workload{name: c.name + " " + e.who, run: e.run}.measure(opts, progress)
			if o.samples[e.who] = append(o.samples[e.who], figures); err != nil {
				o.samples[e.who], o.missing[e.who] = nil, err
			}
		}
	}
	return o
}

// comparison has the flags that only -compare reads.
type comparison struct{ relaybench, chart string }

// run prints the table to out and each round to progress. It fails if draftgate
// does, but not for a missing peer or a missed target.
func (c comparison) run(opts options, chosen []contest, out, progress io.Writer) error {
	dir, err := os.MkdirTemp("", "draftgate-peers-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	opts.config, opts.tools = shield, newTools(dir, c.relaybench)
	var outcomes []outcome
	var failure error
	for _, contest := range chosen {
		o := contest.hold(opts, progress)
		if err := o.missing[own]; err != nil && !errors.Is(err, errNoTool) {
			failure = cmp.Or(failure, fmt.Errorf("%s: %w", o.name, err))
		}
		outcomes = append(outcomes, o)
	}
	writeTable(out, outcomes)
	if failure != nil || c.chart == "" {
		return failure
	}
	if err := os.MkdirAll(filepath.Dir(c.chart), 0o755); err != nil {
		return err
	}
	return os.WriteFile(c.chart, chart(outcomes), 0o644)
}
