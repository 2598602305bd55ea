package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/draftgate/draftgate/adapters/backup"
	"github.com/draftgate/draftgate/domain"
	rules "github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func init() {
	registerLong("restart", "1,000,000 generations stored: the time until ready, and the rates of a rebuild, a restore and a backup", restart)
}

// specimen is a real generation, of which the stored ones are copies.
type specimen struct {
	*generation
	policy            ledger.Entry
	opened, committed rules.Record
	frames            []string
}

func (b *bench) specimen() (s specimen, err error) {
	s.generation = generations(1, 60)[0]
	if err := s.result(b.server, "POST", "/events", rig.Lines(s.events...)); err != nil {
		return s, err
	}
	if s.viewer, err = b.server.Watch(s.id); err != nil {
		return s, err
	} else if err := s.viewed(); err != nil {
		return s, err
	}
	s.frames = s.viewer.Seen().Frames
	all, err := b.server.Call("GET", "/v1/ledger", "")
	for line := range strings.Lines(all.Body) {
		e, bad := ledger.ParseLine([]byte(line))
		switch ledger.TypeOf(e.Data) {
		case ledger.Policy:
			s.policy = e
		case ledger.Opened:
			s.opened, bad = rules.Decode(e)
		default:
			s.committed, bad = rules.Decode(e)
		}
		err = cmp.Or(err, bad)
	}
	return s, err
}

// copyID has the length of a UUID of version 7, and rises as those do.
func copyID(i int) string { return fmt.Sprintf("%08x-0000-7000-8000-%012x", i, i*2654435761%(1<<48)) }

// writeCopies makes a backup, since restoring one is the quick way to fill a ledger.
// Sessions and principals are scattered, as real ones are.
func (s specimen) writeCopies(path string, count int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	w, err := backup.NewWriter(file, time.Now())
	for i := 0; i < count*len(s.frames) && err == nil; i++ {
		err = w.Frame(domain.Key{Workspace: domain.DefaultWorkspace, ID: copyID(i / len(s.frames))}, []byte(s.frames[i%len(s.frames)]))
	}
	if err != nil {
		return err
	}
	err = w.Record(s.policy)
	random, seq := rand.New(rand.NewPCG(1, 1)), s.policy.Seq
	for i := 0; i < count && err == nil; i++ {
		session, principal, prev := fmt.Sprint("s", random.IntN(count/10+1)), fmt.Sprint("u", random.IntN(count/100+1)), ""
		for _, r := range []rules.Record{s.opened, s.committed} {
			r.Generation, r.Session, r.Principal, r.Prev = copyID(i), session, principal, prev
			r.At = r.At.Add(time.Duration(i-count) * time.Millisecond)
			data, bad := r.Seal(ledger.Salt{})
			seq, prev = seq+1, r.Hash
			err = cmp.Or(err, bad, w.Record(ledger.Entry{Seq: seq, Data: data}))
		}
	}
	return cmp.Or(err, w.Close(), file.Close())
}

// command runs the binary on the server's data folder.
func (b *bench) command(args ...string) func() error {
	return func() error {
		cmd := exec.Command(b.binary, append(args, "--data", b.server.Data)...)
		cmd.Env = []string{"DRAFTGATE_URL=" + b.server.URL}
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("draftgate %s: %w: %s", args[0], err, out)
		}
		return nil
	}
}

func restart(b *bench) error {
	if _, err := b.serve(""); err != nil {
		return err
	}
	s, err := b.specimen()
	if err != nil {
		return err
	}
	count, file, server := b.scaled(1_000_000), filepath.Join(b.dir, "backup"), b.server
	ready := func() error {
		if err := server.Start(); err != nil {
			return err
		}
		_, err := server.Call("GET", "/readyz", "")
		return err
	}
	// use reads the oldest and the newest, and adds to the ledger.
	uses := 0
	use := func() error {
		g := *s.generation
		for _, g.id = range []string{copyID(0), copyID(count - 1)} {
			if err := g.result(server, "GET", "", ""); err != nil {
				return err
			}
		}
		uses++
		g.id = fmt.Sprint("new", uses)
		return g.result(server, "POST", "/events", rig.Lines(g.events...))
	}
	var restored, clean, killed, saved, rebuilt time.Duration
	var held sample
	timed := func(took *time.Duration, step func() error) func() error {
		return func() error {
			defer func(began time.Time) { *took = time.Since(began) }(time.Now())
			return step()
		}
	}
	for _, step := range []func() error{
		server.Stop, func() error { return cmp.Or(os.RemoveAll(server.Data), s.writeCopies(file, count)) },
		timed(&restored, b.command("restore", file)), ready, use,
		server.Stop, timed(&clean, ready), use,
		func() (err error) { held, err = b.sample(); return err },
		server.Kill, timed(&killed, ready), use,
		timed(&saved, b.command("backup", file)),
		server.Stop, timed(&rebuilt, b.command("rebuild")), ready, use,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	b.report(clean.Seconds()*1000, "ms to ready")
	b.report(killed.Seconds()*1000, "ms after kill -9")
	b.report(held.resident/(1<<20), "MiB RSS")
	b.report(held.heap/(1<<20), "MiB heap")
	b.report(float64(count)/rebuilt.Seconds(), "rebuilt/s")
	b.report(float64(count)/restored.Seconds(), "restored/s")
	b.report(float64(count)/saved.Seconds(), "backed up/s")
	return nil
}
