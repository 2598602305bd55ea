//go:build linux

package deploy_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a cluster of processes")
	}
}

// cluster is two nodes over three servers, a bank for the tool transfer, and a provider.
type cluster struct {
	*bed.Bed
	bank     *bank.Bank
	upstream *mock.Upstream
}

func startCluster(t *trial) *cluster {
	c := &cluster{bank: bank.New(), upstream: mock.Start()}
	t.Cleanup(c.upstream.Close)
	server := httptest.NewServer(c.bank)
	t.Cleanup(server.Close)
	yaml := must(mock.Config(t.TempDir(), c.upstream))(t) +
		fmt.Sprintf(`policies: {default: {tools: {transfer: {run: {url: "%s/transfers", status_url: "%[1]s/status/{key}", secret_env: BANK, timeout: 1m}}}}}`, server.URL)
	c.Bed = bed.New(t, 3, 2, yaml, "BANK="+c.bank.Secret)
	for _, s := range c.Servers {
		t.logs = append(t.logs, s.Log)
	}
	for _, n := range c.Nodes {
		t.logs = append(t.logs, n.Log)
	}
	c.Start(t)
	awaitTerm(t, c.Nodes[0], 1)
	return c
}

// awaitTerm returns once a node has begun to lead for the nth time.
func awaitTerm(t *trial, node *bed.Node, n int) {
	rig.Check(t, rig.Eventually(func() error {
		if terms := strings.Count(node.Log(), "now folds the inbox"); terms < n {
			return fmt.Errorf("the node has taken the lead %d times, not %d", terms, n)
		}
		return nil
	}))
}

func bookings(b *bank.Bank, operation string) (n int) {
	for _, call := range b.Booked(bank.Transfers) {
		if gjson.GetBytes(call.Body, "operation").Str == operation {
			n++
		}
	}
	return n
}

func TestAPausedLeaderTakesUpWhatBeganMeanwhile(t *testing.T) {
	skipIfShort(t)
	calmly(t, func(t *trial) {
		b := startCluster(t)
		first, second := b.Nodes[0], b.Nodes[1]
		events := rig.Answer("{}", "Begun meanwhile, ", "and ended.")
		first.Must(t, "POST", "/v1/generations", `{"id":"before"}`)
		rig.Check(t, syscall.Kill(first.PID(), syscall.SIGSTOP))
		awaitTerm(t, second, 1)
		second.Must(t, "POST", "/v1/generations", `{"id":"meanwhile"}`)
		second.Must(t, "POST", path("meanwhile")+"/events", events[1])
		rig.Check(t, syscall.Kill(first.PID(), syscall.SIGCONT))
		awaitTerm(t, first, 2) // it must not go on as if it had led all along
		want(t, first.Must(t, "POST", path("meanwhile")+"/events", rig.Lines(events[2:]...)), "result.text", "Begun meanwhile, and ended.")
		want(t, second.Must(t, "POST", path("before")+"/events", rig.Lines(events[1:]...)), "state", "committed")
	})
}

func TestALeaderThatCannotWriteGivesWay(t *testing.T) {
	skipIfShort(t)
	calmly(t, func(t *trial) {
		b := startCluster(t)
		first, second := b.Nodes[0], b.Nodes[1]
		events := rig.Answer("{}", "One, ", "two, ", "three.")
		second.Must(t, "POST", path("fed")+"/events", rig.Lines(events[:2]...))
		call, viewer := b.begin(t, first, second, "Still ", "", mock.Answer{Text: []string{"relayed."}})

		// Unlike a full disk, this limit needs no right to mount one.
		var room unix.Rlimit
		rig.Check(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &room))
		rig.Check(t, unix.Prlimit(first.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Max: room.Max}, nil))
		keyWithQuota(t, second, "a-record", 1)
		awaitTerm(t, second, 1)
		want(t, must(first.Try("GET", "/readyz", ""))(t), "error.code", "unavailable")
		want(t, second.Must(t, "POST", path("fed")+"/events", events[2]), "draft.text", "One, two, ")
		want(t, second.Must(t, "POST", path("new")+"/events", rig.Lines(events...)), "state", "committed")
		b.upstream.Release()
		call.wantInStream(t, "[DONE]")
		wantEnd(t, "committed", "Still relayed.", viewer)

		rig.Check(t, unix.Prlimit(first.PID(), unix.RLIMIT_FSIZE, &room, nil))
		awaitTerm(t, first, 2)
		first.Must(t, "POST", path("fed")+"/events", rig.Lines(events[3:]...))
		want(t, must(first.Await("fed"))(t), "result.text", "One, two, three.")
	})
}

func TestAnotherNodeTakesOver(t *testing.T) {
	skipIfShort(t)
	calmly(t, func(t *trial) {
		b := startCluster(t)
		first, second := b.Nodes[0], b.Nodes[1]
		events := rig.Answer("{}", "Begun here, ", "ended there.")

		// Only the first node knows of the action, so it is the one that calls the bank.
		b.bank.Next(bank.Transfers, bank.Fault{Book: true, Hold: true})
		a := order(t, first, "paid")
		action := "/v1/actions/" + a.Get("id").Str
		first.Must(t, "POST", action+"/approve", a.Get("{digest}").Raw)
		rig.Check(t, rig.Eventually(func() error {
			if bookings(b.bank, "paid") == 0 {
				return errors.New("the bank has not been called")
			}
			return nil
		}))
		first.Must(t, "POST", path("fed")+"/events", rig.Lines(events[:2]...))
		upload(t, first, "live", "Cut off ")
		fed, live := must(second.Watch("fed"))(t), must(second.Watch("live"))(t)
		key := keyWithQuota(t, first, "web", 1000)
		call, called := b.begin(t, first, second, "Relayed ", `"max_tokens":499`, mock.Answer{}, key)
		wantLeft(t, second, key, 500)

		rig.Check(t, first.Kill())
		died := time.Now()
		want(t, second.Must(t, "GET", path("fed"), ""), "[next_seq,draft.text]", `[2,"Begun here, "]`)
		if took := time.Since(died); took > 10*time.Second { // the lease accounts for half
			t.Errorf("the inbox was refolded %v after the kill, which is over the promised 10 seconds", took)
		}
		want(t, second.Must(t, "POST", path("fed")+"/events", rig.Lines(events[2:]...)), "state", "committed")
		wantEnd(t, "committed", "Begun here, ended there.", fed)
		want(t, must(second.Await("live"))(t), "[state,reason]", `["incomplete","interrupted"]`)
		wantEnd(t, "incomplete", "Cut off ", live)
		want(t, must(second.Await(call.id))(t), "[state,reason]", `["incomplete","interrupted"]`)
		wantEnd(t, "incomplete", "Relayed ", called)
		wantLeft(t, second, key, 500) // the reservation stands
		rig.Check(t, rig.Eventually(func() error {
			states := second.Must(t, "GET", action, "").Get("history.#.state").Raw
			if states != `["awaiting_approval","ready","dispatched","unknown","succeeded"]` || bookings(b.bank, "paid") != 1 {
				return fmt.Errorf("the action went through %s, and was booked %d times", states, bookings(b.bank, "paid"))
			}
			return nil
		}))

		// A graceful stop lets a stream finish, and hands over without waiting for a lease.
		rig.Check(t, first.Start())
		second.Must(t, "POST", path("handed")+"/events", rig.Lines(events[:2]...))
		handed, draining := must(first.Watch("handed"))(t), upload(t, second, "draining", "Just ")
		stopped := make(chan error, 1)
		go func() { stopped <- second.Stop() }()
		rig.Check(t, rig.Eventually(func() error {
			if reply, _ := second.Try("GET", "/readyz", ""); reply.Status == http.StatusOK {
				return fmt.Errorf("a stopping node is ready: %v", reply)
			}
			return nil
		}))
		rig.Check(t, draining.Write(rig.ChatDelta("in time.")+rig.ChatEnd))
		want(t, must(draining.Finish())(t), "result.text", "Just in time.")
		rig.Check(t, <-stopped)
		leases := must(b.Connect(t, "draftgate").JS.Stream(t.Context(), "DRAFTGATE_NODES"))(t).CachedInfo().State.Msgs
		if leases > 1 || strings.Contains(second.Log(), "level=ERROR") {
			t.Errorf("the stopped node has kept its lease (there are %d), or logged an error", leases)
		}
		want(t, first.Must(t, "POST", path("handed")+"/events", rig.Lines(events[2:]...)), "state", "committed")
		wantEnd(t, "committed", "Begun here, ended there.", handed)
	})
}
