// Package memory implements the engine's ports without a disk or a network, for
// tests that run under testing/synctest.
//
// The stores start no goroutines and draw no random numbers. They outlive an
// engine, so starting another on the same ones is a restart. Their zero values are
// ready to use, and misbehave only when told to.
package memory

import (
	"context"
	"errors"
	"sync"
)

// ErrInjected is the error of a write that was told to go wrong.
var ErrInjected = errors.New("an injected fault")

// Fault is what becomes of one write.
type Fault int

// The faults.
const (
	// None lets the write succeed.
	None Fault = iota
	// Fail stores nothing and returns ErrInjected.
	Fail
	// LoseReply stores the write and returns ErrInjected.
	LoseReply
)

// Faults decides the fate of a store's writes.
type Faults struct {
	mu     sync.Mutex
	script []Fault
	always Fault
}

// Next gives one fault to each of the writes that come next.
func (f *Faults) Next(faults ...Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.script = append(f.script, faults...)
}

// Always gives a fault to every write for which Next has none.
func (f *Faults) Always(fault Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.always = fault
}

// write runs store as the next fault allows.
func (f *Faults) write(store func() error) error {
	f.mu.Lock()
	fault := f.always
	if len(f.script) > 0 {
		fault, f.script = f.script[0], f.script[1:]
	}
	f.mu.Unlock()
	if fault == Fail {
		return ErrInjected
	}
	if err := store(); fault != LoseReply {
		return err
	}
	return ErrInjected
}

// Gate stalls calls. The zero value lets them pass.
type Gate struct {
	mu       sync.Mutex
	released chan struct{}
}

// Stall holds calls until Release, or until their context ends.
func (g *Gate) Stall() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.released == nil {
		g.released = make(chan struct{})
	}
}

// Release lets calls pass again.
func (g *Gate) Release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.released != nil {
		close(g.released)
		g.released = nil
	}
}

func (g *Gate) pass(ctx context.Context) error {
	g.mu.Lock()
	released := g.released
	g.mu.Unlock()
	if released != nil {
		select {
		case <-released:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
