//go:build linux

package chaos

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// Plan describes a run.
type Plan struct {
	Seed uint64
	// Cluster asks for two nodes over three servers, in place of one embedded node.
	Cluster bool
	// Faults strike one after another. Each does so once, and more rounds follow
	// until For is over.
	Faults []Fault
	For    time.Duration
}

// The load is bounded: each worker plays one story at a time.
const (
	workers    = 12
	maxStories = 100_000
)

// toolTimeout is the time in which the bank must book a call, or else never.
const toolTimeout = 2 * time.Second

const policy = `
limits: {gap_timeout: 10m, inbox: 64MiB, drafts: 64MiB}
policies:
  default:
    tools:
      transfer: {run: {url: "%s/transfers", status_url: "%[1]s/status/{key}", secret_env: BANK, timeout: %s}}
`

type run struct {
	t    testing.TB
	bed  *bed.Bed
	bank *bank.Bank
	// service is nil without a cluster.
	producer, viewer, service *rig.NATS
	ended                     atomic.Int64
	down                      atomic.Pointer[bed.Node]
	// filled is the last node whose disk was full.
	filled *bed.Node
}

// Run carries out a plan. A fault from which the service does not recover fails the
// test; all else is for Check to judge.
func Run(t testing.TB, p Plan) History {
	x := &run{t: t, bank: bank.New()}
	faults := x.start(p)
	h := History{Seed: p.Seed}
	var over atomic.Bool
	var playing sync.WaitGroup
	stories := make([][]*Story, workers)
	for w := range stories {
		r := rand.New(rand.NewPCG(p.Seed, uint64(w)+1))
		playing.Go(func() {
			for n := 0; n < maxStories && !over.Load(); n++ {
				x.upsetBank(r)
				stories[w] = append(stories[w], x.play(r, w, n))
				x.ended.Add(1)
			}
		})
	}

	r, until := rand.New(rand.NewPCG(p.Seed, 0)), time.Now().Add(p.For)
	err := x.recovered()
	for n := 0; err == nil && (n < len(faults) || time.Now().Before(until)); n++ {
		if n%len(faults) == 0 {
			r.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		}
		var s Strike
		s, err = x.strike(faults[n%len(faults)], r)
		t.Logf("%s %s (%s): over after %.1fs", s.At.Format(time.TimeOnly), s.Fault, s.Target, s.Survived.Sub(s.At).Seconds())
		h.Strikes = append(h.Strikes, s)
	}
	if over.Store(true); err != nil {
		t.Fatalf("the service has not recovered: %v", err)
	}
	playing.Wait()
	h.Stories = slices.Concat(stories...)
	x.collect(&h)
	return h
}

// start returns the plan's faults, without those that this machine cannot make.
func (x *run) start(p Plan) []Fault {
	server := httptest.NewServer(punctual(x.bank))
	x.t.Cleanup(server.Close)
	servers, nodes := 0, 1
	if p.Cluster {
		servers, nodes = 3, 2
	}
	x.bed = bed.New(x.t, servers, nodes, fmt.Sprintf(policy, server.URL, toolTimeout), "BANK="+x.bank.Secret)
	faults := slices.DeleteFunc(slices.Clone(p.Faults), func(f Fault) bool {
		err := x.prepare(f)
		if err != nil {
			x.t.Logf("SKIPPED %q: %v", f.Name, err)
		}
		return err != nil
	})
	x.bed.Start(x.t)
	x.producer, x.viewer = x.bed.Connect(x.t, "producer"), x.bed.Connect(x.t, "viewer")
	if p.Cluster {
		x.service = x.bed.Connect(x.t, "draftgate")
	}
	return faults
}

// punctual keeps a tool's side of the contract on a machine that stalls: a call that is
// met after its timeout has no effect, since its status may have been asked by then.
func punctual(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		sent, _ := strconv.ParseInt(r.Header.Get("Webhook-Timestamp"), 10, 64) // without one it is late
		if err != nil || r.Method == http.MethodPost && time.Since(time.Unix(sent, 0)) > toolTimeout {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
}

// prepare mounts the disks that a fault would fill.
func (x *run) prepare(f Fault) (err error) {
	for i := 0; err == nil && f.Name == NodeDisk.Name && i < len(x.bed.Nodes); i++ {
		err = bed.MountDisk(x.t, x.bed.Nodes[i].Data)
	}
	for i := 0; err == nil && f.Name == ServerDisk.Name && i < len(x.bed.Servers); i++ {
		err = bed.MountDisk(x.t, x.bed.Servers[i].Store)
	}
	return err
}

// upsetBank now and then leaves the outcome of a call in doubt.
func (x *run) upsetBank(r *rand.Rand) {
	faults := []bank.Fault{{Book: true, Drop: true}, {Drop: true}, {Book: true, Hold: true}, {Book: true, Status: 500}}
	if i := r.IntN(15 * len(faults)); i < len(faults) {
		x.bank.Next(bank.Transfers, faults[i])
	}
}

func (x *run) collect(h *History) {
	// An answer that cannot be had at the moment is no breach.
	get := func(n *bed.Node, path string) (reply rig.Reply) {
		rig.Check(x.t, bed.Eventually(func() (err error) {
			reply, err = n.Call("GET", path, "")
			return err
		}))
		return reply
	}
	export := get(x.bed.Nodes[0], "/v1/ledger")
	last, err := strconv.ParseUint(export.Header.Get("Draftgate-Last-Seq"), 10, 64)
	rig.Check(x.t, err)
	h.Ledger, h.LastSeq = export.Body, last
	for _, n := range x.bed.Nodes {
		var feed []string
		for page := get(n, "/v1/committed"); page.Get("records.0").Exists(); page = get(n, "/v1/committed?after="+page.Get("next").Str) {
			for _, id := range page.Get("records.#.generation").Array() {
				feed = append(feed, id.Str)
			}
		}
		h.Feeds = append(h.Feeds, feed)
	}
	for _, call := range x.bank.Booked(bank.Transfers) {
		h.Booked = append(h.Booked, string(call.Body))
	}
}
