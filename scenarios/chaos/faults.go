//go:build linux

package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/chaos/bed"
)

// Fault is one kind of harm. It strikes a node or a server, and returns its cure.
type Fault struct {
	Name string
	// losesFrames says that the newest draft frames may go down with it.
	losesFrames bool
	node        func(*bed.Node, *rand.Rand) (cure, error)
	server      func(*bed.Server, *rand.Rand) (cure, error)
	// all has it strike every server at once.
	all bool
}

type cure func() error

// The faults. Those of a node's disk concern its embedded server too.
var (
	KillNode = Fault{Name: "kill -9 of a node", losesFrames: true, node: func(n *bed.Node, _ *rand.Rand) (cure, error) {
		return n.Start, n.Kill()
	}}
	StopNode = Fault{Name: "SIGSTOP of a node", losesFrames: true, node: func(n *bed.Node, _ *rand.Rand) (cure, error) {
		return pause(n.PID())
	}}
	CutNode = Fault{Name: "a node cut off from NATS", losesFrames: true, node: func(n *bed.Node, _ *rand.Rand) (cure, error) {
		return cut(n.Wires), nil
	}}
	NodeTail = Fault{Name: "a node's unsynced tail lost", losesFrames: true, node: func(n *bed.Node, r *rand.Rand) (cure, error) {
		return n.Start, errors.Join(n.Kill(), loseTails(n.Data, r))
	}}
	NodeDisk = Fault{Name: "a node's disk full", losesFrames: true, node: func(n *bed.Node, _ *rand.Rand) (cure, error) {
		return bed.FillDisk(n.Data)
	}}

	KillServer = Fault{Name: "kill -9 of a NATS server", server: func(s *bed.Server, _ *rand.Rand) (cure, error) {
		s.Kill()
		return s.Start, nil
	}}
	KillAllServers = Fault{Name: "kill -9 of all NATS servers", server: KillServer.server, all: true}
	StopServer     = Fault{Name: "SIGSTOP of a NATS server", server: func(s *bed.Server, _ *rand.Rand) (cure, error) {
		return pause(s.PID())
	}}
	CutServer = Fault{Name: "a NATS server cut off from the others", server: func(s *bed.Server, _ *rand.Rand) (cure, error) {
		return cut(s.Wires), nil
	}}
	ServerTail = Fault{Name: "a NATS server's unsynced tail lost", losesFrames: true, server: func(s *bed.Server, r *rand.Rand) (cure, error) {
		s.Kill()
		return s.Start, loseTails(s.Store, r)
	}}
	ServerDisk = Fault{Name: "a NATS server's disk full", server: func(s *bed.Server, _ *rand.Rand) (cure, error) {
		free, err := bed.FillDisk(s.Store)
		return func() error {
			s.Kill()
			return errors.Join(free(), s.Start())
		}, err
	}}
)

func pause(pid int) (cure, error) {
	return func() error { return syscall.Kill(pid, syscall.SIGCONT) }, syscall.Kill(pid, syscall.SIGSTOP)
}

func cut(w bed.Wires) cure {
	w.Cut()
	return func() error { w.Mend(); return nil }
}

func loseTails(dir string, r *rand.Rand) error {
	return errors.Join(bed.LoseTail(dir, "DRAFTGATE_INBOX", 1+r.Int64N(2000)), bed.LoseTail(dir, "DRAFTGATE_DRAFTS", 1+r.Int64N(2000)))
}

// streams are those whose leaders are worth striking.
var streams = []string{"DRAFTGATE_LEDGER", "DRAFTGATE_INBOX", "DRAFTGATE_DRAFTS", "DRAFTGATE_NODES"}

// strike lets a fault last for a while, cures it, and waits until all is well again.
func (x *run) strike(f Fault, r *rand.Rand) (s Strike, err error) {
	s = Strike{Fault: f.Name, LosesFrames: f.losesFrames, At: time.Now()}
	lasts := time.Duration(r.Int64N(int64(time.Second)))
	if x.service != nil {
		lasts = 3*time.Second + 7*lasts // mostly beyond a lease or an election
	}
	var mend cure
	switch {
	case f.node != nil:
		i := r.IntN(len(x.bed.Nodes))
		s.Target = fmt.Sprint("node ", i+1)
		if x.down.Store(x.bed.Nodes[i]); f.Name == NodeDisk.Name {
			x.filled = x.bed.Nodes[i]
		}
		mend, err = f.node(x.bed.Nodes[i], r)
	case f.all:
		s.Target, mend = "no quorum", func() error { return nil }
		for _, server := range x.bed.Servers {
			rest := mend
			one, failed := f.server(server, r)
			mend, err = func() error { return errors.Join(one(), rest()) }, errors.Join(err, failed)
		}
	default:
		var server *bed.Server
		stream := streams[r.IntN(len(streams))]
		if server, err = x.bed.Leader(x.service, stream); err == nil {
			s.Target = server.Name + ", which leads " + stream
			mend, err = f.server(server, r)
		}
	}
	if err == nil {
		time.Sleep(lasts)
		err = mend()
		x.down.Store(nil)
	}
	if err == nil {
		err = x.recovered()
	}
	s.Survived = time.Now()
	return s, err
}

// recovered demands that the service goes on while a replica may still be behind.
// Only then does it see to that, since the next fault would otherwise be a second one.
func (x *run) recovered() error {
	if err := x.serving(); err != nil || x.service == nil {
		return err
	}
	emptied, err := x.bed.Level(x.service, 3*time.Second, append(slices.Clone(streams), "DRAFTGATE_SHELF", "DRAFTGATE_SECRETS")...)
	if err != nil || emptied == nil {
		return err
	}
	x.t.Logf("%v stayed behind, and got an empty store", emptied)
	return x.serving()
}

// serving waits for every node, for stories to end again, and for one to have an effect.
func (x *run) serving() error {
	enough := x.ended.Load() + workers
	return bed.Eventually(func() error {
		for _, n := range x.bed.Nodes {
			if _, err := n.Call("GET", "/readyz", ""); err != nil {
				return errors.Join(err, x.supervise(n))
			}
		}
		if x.ended.Load() < enough || len(x.bank.Booked(bank.Transfers)) == 0 {
			return errors.New("the clients get no further")
		}
		return nil
	})
}

// supervise restarts a node whose disk was full if /healthz says so: an embedded server
// that has failed to write does not try again.
func (x *run) supervise(n *bed.Node) error {
	if health, _ := n.Try("GET", "/healthz", ""); n != x.filled || health.Status != http.StatusServiceUnavailable {
		return nil
	}
	return errors.Join(n.Kill(), n.Start())
}
