package main

import (
	"fmt"
	"os"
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
	// indexAllowance is the heap that NATS' index and bbolt's notes may take for each stored generation.
	indexAllowance = 512
	// blocksAllowance is room for a few blocks of each stream.
	blocksAllowance = 64 * mebibyte
	// spareHeap is how much all else may grow: in 30 minutes, 44 bytes for each generation.
	spareHeap = mebibyte
	// spareGoroutines allows for connections that happen to be open.
	spareGoroutines = 20
)

func soak(b *bench) error {
	m, err := startMix(b)
	if err != nil {
		return err
	}
	defer m.close()
	// By default a profile has a sample for each 512 KiB, which would hide a slow leak.
	b.server.Env = append(b.server.Env, "GODEBUG=memprofilerate=16384")
	m.nc.Close()
	if err := b.server.Restart(); err != nil {
		return err
	}
	if m.nc, err = b.server.Connect(); err != nil {
		return err
	}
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
	grown := func(figure int) float64 { return last[figure] - first[figure] }
	each := func(figure int) float64 { return grown(figure) / max(1, grown(begun)) }
	b.report(samples[len(samples)-1][begun], "generations")
	b.report(100*cpu.Seconds()/wall.Seconds(), "% of a core")
	b.report(each(natsIndex), "B NATS index/stored generation")
	b.report(each(boltPages), "B bbolt pages/stored generation")
	b.report(last[natsBlocks]/mebibyte, "MiB NATS blocks")
	b.report(grown(otherHeap)/1024, "KiB more other heap")
	b.report(grown(goroutines), "more goroutines")
	if length < shortestSoak {
		return nil
	}
	fmt.Fprintf(os.Stderr, "first third %v\nlast third  %v\n", first, last)
	if each(natsIndex)+each(boltPages) > indexAllowance || last[natsBlocks] > blocksAllowance || grown(otherHeap) > spareHeap || grown(goroutines) > spareGoroutines {
		return fmt.Errorf("not flat:%s", strings.Join(b.figures, ""))
	}
	b.figures = append(b.figures, ": flat, but for what grows with stored data")
	return nil
}

// keepUp begins a generation after each pause, samples now and then, and tells of each minute.
func (b *bench) keepUp(m *mix, length time.Duration) (samples []sample, err error) {
	const perMinute = 12
	perSample := max(1, int(min(time.Minute/perMinute, length)/soakPause))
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
		s[begun] = float64(i)
		if samples = append(samples, s); len(samples)%perMinute == 0 {
			fmt.Fprintf(os.Stderr, "%11v %v\n", time.Since(began).Round(time.Second), median(samples[len(samples)-perMinute:]))
		}
	}
	running.Wait()
	if err := failure.Load(); err != nil {
		return nil, *err
	}
	return samples, nil
}
