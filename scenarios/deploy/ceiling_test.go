//go:build linux

package deploy_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// BenchmarkCeiling shows what a generation of 50 deltas costs each process of a cluster.
// All requests go to the third node, so the second does only what every node must.
func BenchmarkCeiling(b *testing.B) {
	upstream := mock.Start()
	defer upstream.Close()
	yaml, err := mock.Config(b.TempDir(), upstream)
	rig.Check(b, err)
	c := bed.New(b, 3, 3, yaml).Start(b)
	asked, words := c.Nodes[2], slices.Repeat([]string{"word "}, 50)
	asked.Must(b, "POST", "/v1/generations", `{"id":"first"}`)
	events, answer := rig.Lines(rig.Answer("{}", words...)...), mock.Answer{Text: words}.In(dialect.OpenAIChat, true)
	route, body := mock.Ask(dialect.OpenAIChat, true, "Hi", "")
	processes := map[string][]int{
		"folder": {c.Nodes[0].PID()}, "bystander": {c.Nodes[1].PID()}, "asked": {asked.PID()},
		"servers": {c.Servers[0].PID(), c.Servers[1].PID(), c.Servers[2].PID()},
	}
	count := 0
	for _, way := range []string{"events", "gateway"} {
		b.Run(way, func(b *testing.B) {
			before := map[string]float64{}
			for name, pids := range processes {
				before[name] = cpuMillis(b, pids)
			}
			var clients errgroup.Group
			clients.SetLimit(64)
			for range b.N {
				count++
				route, body := route, body
				if way == "events" {
					route, body = path(fmt.Sprint("g", count))+"/events", events
				}
				clients.Go(func() error {
					return rig.Eventually(func() error {
						if way == "gateway" {
							upstream.Add(mock.Response{Body: answer})
						}
						reply, err := asked.Call("POST", route, body)
						if err == nil && reply.Get("state").Str != "committed" && !strings.Contains(reply.Body, "[DONE]") {
							err = fmt.Errorf("it is not committed: %v", reply)
						}
						return err
					})
				})
			}
			rig.Check(b, clients.Wait())
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "commits/s")
			for name, pids := range processes {
				b.ReportMetric((cpuMillis(b, pids)-before[name])/float64(b.N*len(pids)), name+"-cpu-ms")
			}
		})
	}
}

// cpuMillis is the user and system time of some processes.
func cpuMillis(b *testing.B, pids []int) (sum float64) {
	for _, pid := range pids {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		rig.Check(b, err)
		for _, field := range strings.Fields(string(stat))[13:15] {
			ticks, err := strconv.ParseFloat(field, 64)
			rig.Check(b, err)
			sum += 10 * ticks
		}
	}
	return sum
}
