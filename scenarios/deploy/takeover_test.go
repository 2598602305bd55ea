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

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// startCluster runs two nodes over three servers, and a bank for the tool transfer.
func startCluster(t *testing.T) (*bed.Bed, *bank.Bank) {
	if testing.Short() {
		t.Skip("it runs five processes")
	}
	t.Parallel()
	b := bank.New()
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	yaml := fmt.Sprintf(`policies: {default: {tools: {transfer: {run: {url: "%s/transfers", status_url: "%[1]s/status/{key}", secret_env: BANK, timeout: 1m}}}}}`, server.URL)
	return bed.New(t, 3, 2, yaml, "BANK="+b.Secret).Start(t), b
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
	b, _ := startCluster(t)
	first, second := b.Nodes[0], b.Nodes[1]
	events := rig.Answer("{}", "Begun meanwhile, ", "and ended.")
	first.Must(t, "POST", "/v1/generations", `{"id":"before"}`)
	rig.Check(t, syscall.Kill(first.PID(), syscall.SIGSTOP))
	second.Must(t, "POST", "/v1/generations", `{"id":"meanwhile"}`)
	second.Must(t, "POST", path("meanwhile")+"/events", events[1])
	rig.Check(t, syscall.Kill(first.PID(), syscall.SIGCONT))
	rig.Check(t, rig.Eventually(func() error {
		if strings.Count(first.Log(), "now folds the inbox") < 2 {
			return errors.New("it goes on as if it had led all along")
		}
		return nil
	}))
	want(t, first.Must(t, "POST", path("meanwhile")+"/events", rig.Lines(events[2:]...)), "result.text", "Begun meanwhile, and ended.")
	want(t, second.Must(t, "POST", path("before")+"/events", rig.Lines(events[1:]...)), "state", "committed")
}

func TestAnotherNodeTakesOver(t *testing.T) {
	b, theBank := startCluster(t)
	first, second := b.Nodes[0], b.Nodes[1]
	events := rig.Answer("{}", "Begun here, ", "ended there.")

	// Only the first node knows of the action, so it is the one that calls the bank.
	theBank.Next(bank.Transfers, bank.Fault{Book: true, Hold: true})
	a := order(t, first, "paid")
	action := "/v1/actions/" + a.Get("id").Str
	first.Must(t, "POST", action+"/approve", a.Get("{digest}").Raw)
	rig.Check(t, rig.Eventually(func() error {
		if bookings(theBank, "paid") == 0 {
			return errors.New("the bank has not been called")
		}
		return nil
	}))
	first.Must(t, "POST", path("fed")+"/events", rig.Lines(events[:2]...))
	upload(t, first, "live", "Cut off ")
	fed, live := must(second.Watch("fed"))(t), must(second.Watch("live"))(t)

	rig.Check(t, first.Kill())
	died := time.Now()
	want(t, second.Must(t, "GET", path("fed"), ""), "[next_seq,draft.text]", `[2,"Begun here, "]`)
	took := time.Since(died)
	if t.Logf("the inbox was refolded %v after the kill", took); took > 10*time.Second {
		t.Error("that is over the promised 10 seconds")
	}
	want(t, second.Must(t, "POST", path("fed")+"/events", rig.Lines(events[2:]...)), "state", "committed")
	wantEnd(t, "committed", "Begun here, ended there.", fed)
	want(t, must(second.Await("live"))(t), "[state,reason]", `["incomplete","interrupted"]`)
	wantEnd(t, "incomplete", "Cut off ", live)
	rig.Check(t, rig.Eventually(func() error {
		states := second.Must(t, "GET", action, "").Get("history.#.state").Raw
		if states != `["awaiting_approval","ready","dispatched","unknown","succeeded"]` || bookings(theBank, "paid") != 1 {
			return fmt.Errorf("the action went through %s, and was booked %d times", states, bookings(theBank, "paid"))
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
}
