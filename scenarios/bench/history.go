package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

func init() {
	registerLong("history", "100,000 generations stored: the CPU time of audit, backup, restore and erasure, in the server and the command", history)
}

// historyRun reports each step's CPU time: in milliseconds for one generation, or in
// microseconds for each of many.
type historyRun struct {
	*bench
	err error
}

// step adds the CPU time that work returns to the server's.
func (h *historyRun) step(name string, work func() (own time.Duration, count int, err error)) {
	if h.err != nil {
		return
	}
	var own time.Duration
	var count int
	cpu, _, err := h.timed(func() (err error) { own, count, err = work(); return err })
	switch {
	case err != nil:
		h.err = fmt.Errorf("%s: %w", name, err)
	case count == 1:
		h.report((cpu+own).Seconds()*1000, "ms "+name)
	default:
		h.report(microsEach(cpu+own, count), "µs "+name)
	}
}

func (h *historyRun) run(name string, count int, args ...string) {
	h.step(name, func() (time.Duration, int, error) {
		cpu, err := h.command(args...)
		return cpu, count, err
	})
}

func history(b *bench) error {
	s, err := b.specimen()
	if err != nil {
		return err
	}
	count, server, file := max(b.scaled(100_000), 200), b.server, filepath.Join(b.dir, "backup")
	if err := cmp.Or(os.RemoveAll(server.Data), s.fill(server.Data, count), server.Start()); err != nil {
		return err
	}
	h := &historyRun{bench: b}
	h.run("replay", 1, "audit", "replay", copyID(0))
	h.run("export", count, "audit", "export")
	h.run("export-principal", count, "audit", "export", "--principal", "u1")
	h.run("verify", count, "audit", "verify")
	h.run("backup", count, "backup", file)
	h.run("erase", 1, "erase", copyID(count/2))
	h.step("erase-principal", func() (time.Duration, int, error) {
		reply, err := server.Call("POST", "/v1/erasures", `{"principal":"u1"}`)
		erased := int(reply.Get("erased.#").Int())
		if err == nil && erased < 2 {
			err = fmt.Errorf("too few are erased: %v", reply)
		}
		return 0, erased, err
	})
	if h.err != nil {
		return h.err
	}

	// The erasures by age share a pass over the files in batches. One that is erased
	// shows that the batches before its own are done.
	server.Config = "retention: {results: 1s}"
	aged := min(count-1, 2048)
	if err := server.Restart(); err != nil {
		return err
	}
	h.step("retention", func() (time.Duration, int, error) { return 0, aged, b.awaitErased(copyID(aged)) })

	kept := server.Data
	server.Data = filepath.Join(b.dir, "restored")
	if err := cmp.Or(h.err, server.Stop(), os.RemoveAll(kept)); err != nil {
		return err
	}
	cpu, err := b.command("restore", file)
	b.report(microsEach(cpu, count), "µs restore")
	if server.Config = ""; err != nil {
		return err
	}
	s.id = copyID(count - 1)
	return cmp.Or(server.Start(), s.result(server, "GET", "", ""))
}

func (b *bench) awaitErased(id string) error {
	for began := time.Now(); time.Since(began) < 10*time.Minute; time.Sleep(50 * time.Millisecond) {
		if view, err := b.server.Call("GET", "/v1/generations/"+id, ""); err != nil || view.Get("erased").Exists() {
			return err
		}
	}
	return fmt.Errorf("%s is not erased", id)
}
