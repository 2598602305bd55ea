package main

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// endpoint is a running gateway.
type endpoint struct {
	url     string
	pid     int
	headers []string
}

// gateway starts one in front of the mock provider.
type gateway func(b *bench, mock *rig.Program) (endpoint, error)

func noGateway(_ *bench, mock *rig.Program) (endpoint, error) {
	return endpoint{url: "http://" + mock.Addr, pid: mock.PID}, nil
}

func ownGateway(b *bench, mock *rig.Program) (endpoint, error) {
	if _, err := b.serve(`upstreams: [{api: openai, url: "http://` + mock.Addr + `/v1"}]`); err != nil {
		return endpoint{}, err
	}
	return endpoint{b.server.URL, b.server.PID(), []string{"Authorization: Bearer " + b.server.Token}}, nil
}

func bareProxy(b *bench, mock *rig.Program) (endpoint, error) {
	p, err := b.relaybench("floor", "-upstream", "http://"+mock.Addr)
	if err != nil {
		return endpoint{}, err
	}
	return endpoint{url: "http://" + p.Addr, pid: p.PID}, nil
}

func portkey(b *bench, mock *rig.Program) (endpoint, error) {
	p, err := b.node(func(port string) []string {
		return []string{"--import", "./loopback.js", "node_modules/@portkey-ai/gateway/build/start-server.js", "--headless", "--port=" + port}
	}, "TRUSTED_CUSTOM_HOSTS=127.0.0.1")
	if err != nil {
		return endpoint{}, err
	}
	return endpoint{"http://" + p.Addr, p.PID, []string{
		"Authorization: Bearer unused", "x-portkey-provider: openai", "x-portkey-custom-host: http://" + mock.Addr + "/v1",
	}}, nil
}

// relaybench launches one of that tool's servers.
func (b *bench) relaybench(args ...string) (*rig.Program, error) {
	binary, err := b.tools.relaybench()
	if err != nil {
		return nil, err
	}
	return b.launch(func(port string) *exec.Cmd {
		return exec.Command(binary, append(args, "-listen", "127.0.0.1:"+port)...)
	})
}

// relayLoad is what relaybench offers. A rate of 0 is a burst.
type relayLoad struct{ streams, deltas, rate, rounds int }

// A gateway takes the load several times, since its first run also opens its connections
// and grows its heap.
const runs = 3

// through warms a gateway up, and measures it under the load.
func (l relayLoad) through(start gateway) func(*bench) error {
	return func(b *bench) error {
		mock, err := b.relaybench("mock")
		if err != nil {
			return err
		}
		target, err := start(b, mock)
		if err != nil {
			return err
		}
		if _, err := (relayLoad{warmStreams, warmDeltas, 0, 1}).offer(b, target); err != nil {
			return err
		}
		var cpus, firsts []float64
		var peak float64
		for range runs {
			// relaybench's own CPU figure counts in steps of 10 ms.
			var figures gjson.Result
			cpu, _, err := timed([]int{target.pid}, func() (err error) {
				figures, err = l.offer(b, target)
				return err
			})
			if err != nil {
				return err
			}
			cpus = append(cpus, microsEach(cpu, l.streams*b.scaled(l.deltas)*l.rounds))
			firsts, peak = append(firsts, figures.Get("first_content_ms.p50").Num), max(peak, figures.Get("peak_rss_mib").Num)
		}
		b.report(middle(cpus), cpuPerDelta)
		b.report(peak, peakMemory)
		b.report(middle(firsts), firstContent)
		return nil
	}
}

// offer fails unless every stream came back right.
func (l relayLoad) offer(b *bench, target endpoint) (gjson.Result, error) {
	binary, err := b.tools.relaybench()
	if err != nil {
		return gjson.Result{}, err
	}
	args := strings.Fields(fmt.Sprintf("load -url %s/v1/chat/completions -pid %d -streams %d -deltas %d -rate %d -rounds %d",
		target.url, target.pid, l.streams, b.scaled(l.deltas), l.rate, l.rounds))
	for _, header := range target.headers {
		args = append(args, "-header", header)
	}
	out, err := output(exec.Command(binary, args...))
	return gjson.ParseBytes(out), err
}
