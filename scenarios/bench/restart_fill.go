package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/domain"
	rules "github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// specimen is a real generation, of which the stored ones are copies.
type specimen struct {
	*generation
	policy            ledger.Entry
	opened, committed rules.Record
	frames            []string
}

// specimen leaves a server that is stopped.
func (b *bench) specimen() (s specimen, err error) {
	if _, err := b.serve(""); err != nil {
		return s, err
	}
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
	return s, cmp.Or(err, b.server.Stop())
}

// copyID has the length of a UUID of version 7, and rises as those do.
func copyID(i int) string { return fmt.Sprintf("%08x-0000-7000-8000-%012x", i, i*2654435761%(1<<48)) }

// fill writes copies straight into the streams of a new data folder, with no syncs.
func (s specimen) fill(data string, count int) error {
	if err := os.Mkdir(data, 0o700); err != nil {
		return err
	}
	server, err := jetstream.StartServer(jetstream.ServerConfig{Dir: data, Unsynced: true, Log: slog.Default()})
	if err != nil {
		return err
	}
	defer server.Close()
	nc, err := server.Dial()
	if err != nil {
		return err
	}
	defer nc.Close()
	streams, err := jetstream.Setup(context.Background(), nc, domain.Limits{}, 0)
	if err != nil {
		return err
	}
	return s.copyTo(streams.NewLoader(context.Background()), count)
}

// copyTo scatters sessions and principals, as real ones are. Each session has about
// ten generations, and each principal a hundred.
func (s specimen) copyTo(to *jetstream.Loader, count int) error {
	head, _, err := ledger.ReadHeader(s.policy.Data)
	err = cmp.Or(err, to.Record(head, s.policy))
	random, seq := rand.New(rand.NewPCG(1, 1)), s.policy.Seq
	for i := 0; i < count && err == nil; i++ {
		session, principal, prev := fmt.Sprint("s", random.IntN(count/10+1)), fmt.Sprint("u", random.IntN(count/100+1)), ""
		for _, r := range []rules.Record{s.opened, s.committed} {
			r.Generation, r.Session, r.Principal, r.Prev = copyID(i), session, principal, prev
			r.At = r.At.Add(time.Duration(i-count) * time.Millisecond)
			data, bad := r.Seal(ledger.Salt{})
			seq, prev = seq+1, r.Hash
			err = cmp.Or(err, bad, to.Record(r.Header, ledger.Entry{Seq: seq, Data: data}))
		}
		for _, frame := range s.frames {
			err = cmp.Or(err, to.Frame(domain.Key{Workspace: domain.DefaultWorkspace, ID: copyID(i)}, []byte(frame)))
		}
	}
	return cmp.Or(err, to.Close(seq))
}

// command runs the binary on the server's data folder, and returns its CPU time.
func (b *bench) command(args ...string) (time.Duration, error) {
	cmd := exec.Command(b.binary, append(args, "--data", b.server.Data)...)
	var complaint strings.Builder
	cmd.Env, cmd.Stderr = []string{"DRAFTGATE_URL=" + b.server.URL}, &complaint
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("draftgate %s: %w: %s", args[0], err, &complaint)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}
