package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

func init() {
	registerLong("soak", "20 generations a second of every kind for -duration: do memory and goroutines stay flat?", soak)
}

const (
	soakPause = 50 * time.Millisecond
	// A run shorter than shortestSoak is all warm-up, and gets no verdict.
	shortestSoak = 9 * time.Minute
	// indexAllowance is the heap that a stored generation may keep for good: NATS
	// holds an entry for each of its subjects. A leaked runner or draft is larger.
	indexAllowance = 1 << 10
	// spareGoroutines allows for connections that happen to be open.
	spareGoroutines = 20
)

// sample is what the server holds at one moment. Sizes are in bytes.
type sample struct{ heap, resident, goroutines, generations float64 }

func (s sample) String() string {
	return fmt.Sprintf("%7.0f generations %7.1f MiB live heap %7.1f MiB RSS %5.0f goroutines", s.generations, s.heap/(1<<20), s.resident/(1<<20), s.goroutines)
}

func (b *bench) sample() (sample, error) {
	reply, err := b.server.Call("GET", "/metrics", "")
	metric := func(name string) float64 {
		_, rest, _ := strings.Cut(reply.Body, "\n"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		value, missing := strconv.ParseFloat(text, 64)
		if err == nil && missing != nil {
			err = fmt.Errorf("/metrics has no %s", name)
		}
		return value
	}
	s := sample{
		// The collector sets its goal from what was live after the last cycle.
		heap:     metric("go_memstats_next_gc_bytes") / (1 + metric("go_gc_gogc_percent")/100),
		resident: metric("process_resident_memory_bytes"), goroutines: metric("go_goroutines"),
	}
	return s, err
}

// median takes each figure's median, since NATS fills and drops caches all the time.
func median(samples []sample) sample {
	of := func(figure func(sample) float64) float64 {
		var values []float64
		for _, s := range samples {
			values = append(values, figure(s))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return sample{
		of(func(s sample) float64 { return s.heap }), of(func(s sample) float64 { return s.resident }),
		of(func(s sample) float64 { return s.goroutines }), of(func(s sample) float64 { return s.generations }),
	}
}

func soak(b *bench) error {
	m, err := startMix(b)
	if err != nil {
		return err
	}
	defer m.close()
	length := time.Duration(float64(b.duration) * b.scale)
	var samples []sample
	cpu, wall, err := b.timed(func() (err error) {
		samples, err = b.keepUp(m, length)
		return err
	})
	if err != nil {
		return err
	}
	third := max(1, len(samples)/3)
	first, last := median(samples[:third]), median(samples[len(samples)-third:])
	each := (last.heap - first.heap) / max(1, last.generations-first.generations)
	b.report(samples[len(samples)-1].generations, "generations")
	b.report(100*cpu.Seconds()/wall.Seconds(), "% of a core")
	b.report(each, "B heap/stored generation")
	b.report(last.goroutines-first.goroutines, "more goroutines")
	if length < shortestSoak {
		return nil
	}
	fmt.Fprintf(os.Stderr, "first third %v\nlast third  %v\n", first, last)
	if each > indexAllowance || last.goroutines > first.goroutines+spareGoroutines {
		return fmt.Errorf("not flat:%s", strings.Join(b.figures, ""))
	}
	b.figures = append(b.figures, ": flat, but for NATS' index")
	return nil
}

// keepUp begins a generation after each pause, samples each second, and tells of each minute.
func (b *bench) keepUp(m *mix, length time.Duration) (samples []sample, err error) {
	const perSample = int(time.Second / soakPause)
	var running sync.WaitGroup
	var failure atomic.Pointer[error]
	defer running.Wait()
	tick := time.NewTicker(soakPause)
	defer tick.Stop()
	for i, began := 1, time.Now(); failure.Load() == nil && (time.Since(began) < length || samples == nil); i++ {
		<-tick.C
		running.Go(func() {
			if err := m.run(i); err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		})
		if i%perSample != 0 {
			continue
		}
		s, err := b.sample()
		if err != nil {
			return nil, err
		}
		s.generations = float64(i)
		if samples = append(samples, s); len(samples)%60 == 0 {
			fmt.Fprintf(os.Stderr, "%11v %v\n", time.Since(began).Round(time.Second), median(samples[len(samples)-60:]))
		}
	}
	running.Wait()
	if err := failure.Load(); err != nil {
		return nil, *err
	}
	return samples, nil
}
