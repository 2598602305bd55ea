package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func init() {
	registerLong("restart", "1,000,000 generations stored: the time until ready, the idle memory and the rate of a rebuild", restart)
}

// filled returns a data folder with count copies, which -keep may hold already.
func (b *bench) filled(s specimen, count int) (string, error) {
	data := filepath.Join(cmp.Or(b.keep, b.dir), fmt.Sprint("stored-", count))
	if _, err := os.Stat(data); !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	unfinished := data + ".part"
	if err := cmp.Or(os.MkdirAll(filepath.Dir(data), 0o700), os.RemoveAll(unfinished), s.fill(unfinished, count)); err != nil {
		return "", err
	}
	return data, os.Rename(unfinished, data)
}

func restart(b *bench) error {
	s, err := b.specimen()
	if err != nil {
		return err
	}
	count, server := b.scaled(1_000_000), b.server
	if server.Data, err = b.filled(s, count); err != nil {
		return err
	}
	ready := func() error {
		if err := server.Start(); err != nil {
			return err
		}
		_, err := server.Call("GET", "/readyz", "")
		return err
	}
	// use reads the oldest and the newest, and adds to the ledger.
	use := func() error {
		g := *s.generation
		for _, g.id = range []string{copyID(0), copyID(count - 1)} {
			if err := g.result(server, "GET", "", ""); err != nil {
				return err
			}
		}
		g.id = fmt.Sprint("new", time.Now().UnixNano())
		return g.result(server, "POST", "/events", rig.Lines(g.events...))
	}
	var clean, killed, rebuilt, startCPU, killedCPU, rebuildCPU time.Duration
	var held sample
	timed := func(took *time.Duration, step func() error) func() error {
		return func() error {
			defer func(began time.Time) { *took = time.Since(began) }(time.Now())
			return step()
		}
	}
	for _, step := range []func() error{
		timed(&rebuilt, func() (err error) { rebuildCPU, err = b.command("rebuild"); return err }), ready, use,
		server.Stop, timed(&clean, ready),
		func() (err error) { startCPU, err = cpuTime(server.PID()); return err }, use,
		func() (err error) { held, err = b.sample(); return err },
		server.Kill, timed(&killed, ready),
		func() (err error) { killedCPU, err = cpuTime(server.PID()); return err }, use,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	b.report(clean.Seconds()*1000, "ms to ready")
	b.report(startCPU.Seconds()*1000, "ms of CPU")
	b.report(killed.Seconds()*1000, "ms after kill -9")
	b.report(killedCPU.Seconds()*1000, "ms of CPU then")
	b.report(held[resident]/mebibyte, "MiB RSS")
	b.report(held.heap()/mebibyte, "MiB heap")
	b.report(held[natsIndex]/mebibyte, "MiB of it NATS' index")
	b.report(float64(count)/rebuilt.Seconds(), "rebuilt/s")
	b.report(microsEach(rebuildCPU, count), "µs CPU each")
	return nil
}
