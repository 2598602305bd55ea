package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The figures of a sample. The first four are the parts of the live heap, in bytes.
const (
	// natsIndex is the file store's entry for each subject, which grows with what is stored.
	natsIndex = iota
	// boltPages is bbolt's note on each page that it has taken from its free list since the
	// start. That grows with what is stored too.
	boltPages
	// natsBlocks is what the file store keeps of the blocks that are in use, which it fills and drops in turn.
	natsBlocks
	// otherHeap is all of draftgate, and the rest of NATS.
	otherHeap
	resident
	goroutines
	begun
	figureCount
)

// sample is what the server holds at one moment.
type sample [figureCount]float64

const mebibyte = 1 << 20

func (s sample) heap() float64 { return s[natsIndex] + s[boltPages] + s[natsBlocks] + s[otherHeap] }

func (s sample) String() string {
	return fmt.Sprintf("%7.0f generations, MiB: %5.1f NATS index %4.1f bbolt pages %5.1f NATS blocks %5.2f other heap %6.1f RSS, %4.0f goroutines",
		s[begun], s[natsIndex]/mebibyte, s[boltPages]/mebibyte, s[natsBlocks]/mebibyte, s[otherHeap]/mebibyte, s[resident]/mebibyte, s[goroutines])
}

func (b *bench) sample() (s sample, err error) {
	metrics, err := b.server.Call("GET", "/metrics", "")
	if err != nil {
		return s, err
	}
	for figure, name := range map[int]string{resident: "process_resident_memory_bytes", goroutines: "go_goroutines"} {
		_, rest, _ := strings.Cut(metrics.Body, "\n"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		if s[figure], err = strconv.ParseFloat(text, 64); err != nil {
			return s, fmt.Errorf("/metrics has no %s", name)
		}
	}
	profile, err := b.server.Call("GET", "/debug/heap", "")
	if err != nil {
		return s, err
	}
	return s, s.addHeap(profile.Body)
}

// addHeap reads a heap profile in its text form: a first line that ends in twice the
// sampling rate, and a paragraph for each stack, which begins with its live samples.
func (s *sample) addHeap(profile string) error {
	head, stacks, _ := strings.Cut(profile, "\n")
	_, twice, _ := strings.Cut(head, "@ heap/")
	rate, err := strconv.ParseFloat(twice, 64)
	if err != nil {
		return errors.New("/debug/heap gives no heap profile")
	}
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		var count, size float64
		if _, err := fmt.Sscanf(stack, "%f: %f", &count, &size); err == nil && count > 0 {
			s[holder(stack)] += size / (1 - math.Exp(-size/count/(rate/2))) // the odds of being sampled
		}
	}
	return nil
}

// holder goes by the innermost call that it knows.
func holder(stack string) int {
	for call := range strings.Lines(stack) {
		switch {
		case strings.Contains(call, "/freelist.") && strings.Contains(call, ").Allocate"):
			return boltPages
		case strings.Contains(call, "/server.(*msgBlock)."):
			return natsBlocks
		case strings.Contains(call, "/server.(*fileStore)."):
			return natsIndex
		}
	}
	return otherHeap
}

// median takes each figure's median, which leaves out what is under way at some moments.
func median(samples []sample) (m sample) {
	for figure := range m {
		var values []float64
		for _, s := range samples {
			values = append(values, s[figure])
		}
		slices.Sort(values)
		m[figure] = values[len(values)/2]
	}
	return m
}
