package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

const (
	manyActions, timedActions = 5_000, 500
	// hungCalls is twice the slots that a tool has.
	hungCalls = 128
)

func init() {
	register("actions/rate", "5,000 generations with one call each, 64 at a time, until all have succeeded", actionRate)
	register("actions/latency", "500 actions, one at a time: from the commit to the call's arrival at the tool", func(b *bench) error {
		return actionLatency(b, 0)
	})
	register("actions/beside-slow", "the same, while another tool hangs with 128 calls due", func(b *bench) error {
		return actionLatency(b, hungCalls)
	})
}

const toolsConfig = `policies:
  default:
    tools:
      transfers: {approval: false, run: {url: "%[1]s/transfers", secret_file: %[2]q}}
      slow: {approval: false, run: {url: "%[1]s/slow", secret_file: %[2]q, timeout: 10m}}
`

// withBank serves with two tools, one of which answers only once work is over.
func (b *bench) withBank(work func(*bank.Bank) error) error {
	tools, secret := bank.New(), filepath.Join(b.dir, "bank.secret")
	server := httptest.NewServer(tools)
	defer server.Close()
	tools.Next("slow", bank.Fault{Book: true, Hold: true, Always: true})
	defer tools.Release()
	defer tools.Mend("slow")
	if err := os.WriteFile(secret, []byte(tools.Secret), 0o600); err != nil {
		return err
	}
	if _, err := b.serve(fmt.Sprintf(toolsConfig, server.URL, secret)); err != nil {
		return err
	}
	return work(tools)
}

// order commits a generation with one call, and returns its view.
func (b *bench) order(tool string, i int) (rig.Reply, error) {
	return b.server.Call("POST", fmt.Sprintf("/v1/generations/%s-%d/events", tool, i), rig.Lines(
		rig.Open(fmt.Sprintf(`{"operation":"invoice-%d"}`, i)),
		fmt.Sprintf(`{"seq":1,"type":"delta","kind":"tool_call","call_id":"call_1","name":%q,"text":"{\"amount\":40}"}`, tool),
		`{"seq":2,"type":"end","status":"completed"}`))
}

// transfer is order, and waits until the action has succeeded.
func (b *bench) transfer(i int) (rig.Reply, error) {
	view, err := b.order(bank.Transfers, i)
	if err != nil {
		return view, err
	}
	a, err := b.server.Call("GET", "/v1/actions/"+view.Get("actions.0.id").Str+"?wait=20s", "")
	if err == nil && a.Get("state").Str != "succeeded" {
		err = fmt.Errorf("an action has not succeeded: %v", a)
	}
	return view, err
}

// arrivals tells when each key was booked, and fails unless count keys were, once each.
func arrivals(tools *bank.Bank, count int) (map[string]time.Time, error) {
	booked, at := tools.Booked(bank.Transfers), map[string]time.Time{}
	for _, call := range booked {
		at[call.Key] = call.At
	}
	if len(booked) != count || len(at) != count {
		return nil, fmt.Errorf("%d actions made %d charges under %d keys", count, len(booked), len(at))
	}
	return at, nil
}

func actionRate(b *bench) error {
	return b.withBank(func(tools *bank.Bank) error {
		count := b.scaled(manyActions)
		cpu, wall, err := b.timed(func() error {
			return each(count, func(i int) error { _, err := b.transfer(i); return err })
		})
		if err != nil {
			return err
		}
		b.report(float64(count)/wall.Seconds(), "actions/s")
		b.report(microsEach(cpu, count), "µs CPU/action")
		_, err = arrivals(tools, count)
		return err
	})
}

// actionLatency counts from the time in the committed record, which is taken before
// that is written. So it spans three synced writes: commit, entry and dispatch.
func actionLatency(b *bench, hung int) error {
	return b.withBank(func(tools *bank.Bank) error {
		if err := each(hung, func(i int) error { _, err := b.order("slow", i); return err }); err != nil {
			return err
		}
		count, committed := b.scaled(timedActions), map[string]time.Time{}
		for i := range count {
			view, err := b.transfer(i)
			if err != nil {
				return err
			}
			history, err := b.server.Call("GET", "/v1/generations/"+view.Get("id").Str+"/history", "")
			if err != nil {
				return err
			}
			committed[view.Get("actions.0.id").Str] = history.Get(`transitions.#(state=="committed").at`).Time()
		}
		arrived, err := arrivals(tools, count)
		if err != nil {
			return err
		}
		var delays []time.Duration
		for key, at := range arrived {
			delays = append(delays, at.Sub(committed[key]))
		}
		slices.Sort(delays)
		b.report(microsEach(delays[count/2], 1), "µs p50")
		b.report(microsEach(delays[count*99/100], 1), "µs p99")
		return nil
	})
}
