//go:build linux

package bed

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// Token is the admin key of every node.
const Token = "the-admin-key-of-the-test-bed"

var routine = regexp.MustCompile(`.*msg="(generation decided|action moved)".*\n`)

// Bed is some nodes and their servers. Without servers, a node embeds its own.
type Bed struct {
	Servers []*Server
	Nodes   []*Node
}

// Node is one draftgate process.
type Node struct {
	*rig.Server
	// Wires lead to the servers.
	Wires Wires
}

// Start tries again, as a supervisor would, if a node of a cluster ends at its start:
// it may have met an election.
func (n *Node) Start() error {
	if n.Wires == nil {
		return n.Server.Start()
	}
	return Eventually(n.Server.Start)
}

// Eventually is rig.Eventually, with time for several elections on a slow machine.
func Eventually(try func() error) (err error) {
	for range 4 {
		if err = rig.Eventually(try); err == nil {
			break
		}
	}
	return err
}

// New prepares servers that form a cluster, and nodes with a configuration and an
// environment. All end with the test. The package's TestMain must be rig.Main.
func New(t testing.TB, servers, nodes int, yaml string, env ...string) *Bed {
	b := &Bed{}
	for i := range servers {
		b.Servers = append(b.Servers, NewServer(t, fmt.Sprint("nats", i+1)))
	}
	for _, from := range b.Servers {
		// Nobody must learn of a way around the links.
		from.args = []string{"--no_advertise", "--cluster_advertise", reserve(t)}
		for _, to := range b.Servers {
			if from != to {
				l := newLink(t, to.routeAddr)
				from.Wires, to.Wires = append(from.Wires, l), append(to.Wires, l)
				from.routes = append(from.routes, strconv.Quote(URL("route", l.addr)))
			}
		}
	}
	for i := range nodes {
		b.Nodes = append(b.Nodes, b.newNode(t, i, yaml, env))
	}
	return b
}

func (b *Bed) newNode(t testing.TB, i int, yaml string, env []string) *Node {
	s, err := rig.New(t.TempDir(), yaml)
	rig.Check(t, err)
	t.Cleanup(func() {
		_ = s.Kill() // it may not be running
		if _ = s.Close(); t.Failed() {
			t.Logf("the log of node %d:\n%s", i+1, tail(routine.ReplaceAllString(s.Log(), "")))
		}
	})
	s.Binary, err = rig.Binary()
	rig.Check(t, err)
	s.Token, s.Env = Token, append([]string{"DRAFTGATE_TOKEN=" + Token}, env...)
	n := &Node{Server: s}
	var urls []string
	for _, server := range b.Servers {
		l := newLink(t, server.Addr)
		n.Wires, urls = append(n.Wires, l), append(urls, URL("draftgate", l.addr))
	}
	if urls != nil {
		s.NATSURL = "nats://" // whichever server it picks
		s.Env = append(s.Env, "DRAFTGATE_NATS_URL="+strings.Join(urls, ","))
	}
	return n
}

// Start starts everything, and does not wait for the servers to find each other, as
// Compose would not. The first node is the oldest, and so it leads.
func (b *Bed) Start(t testing.TB) *Bed {
	for _, s := range b.Servers {
		rig.Check(t, s.Start())
	}
	for _, n := range b.Nodes {
		rig.Check(t, n.Start())
	}
	return b
}

// Connect opens a stock client as a user of accounts.conf, or with the admin key on
// an embedded server.
func (b *Bed) Connect(t testing.TB, user string, opts ...nats.Option) *rig.NATS {
	var urls []string
	for _, s := range b.Servers {
		urls = append(urls, URL(user, s.Addr))
	}
	if urls == nil {
		urls, opts = []string{b.Nodes[0].NATSURL}, append(opts, nats.Token(Token))
	}
	conn, err := nats.Connect(strings.Join(urls, ","), append([]nats.Option{
		nats.MaxReconnects(-1), nats.ReconnectWait(100 * time.Millisecond), nats.PingInterval(time.Second), nats.IgnoreAuthErrorAbort(), nats.RetryOnFailedConnect(true),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // see LastError
	}, opts...)...)
	rig.Check(t, err)
	t.Cleanup(conn.Close)
	rig.Check(t, rig.Eventually(conn.Flush))
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(rig.Patience))
	rig.Check(t, err)
	return &rig.NATS{Conn: conn, JS: js}
}
