//go:build linux

package chaos

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/scenarios/rig"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the clients and the faults")
	length = flag.Duration("for", 0, "go on with more rounds of faults for this long")
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // the runs mostly wait
	rig.Main(m)
}

func TestChaos(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out leases and elections")
	}
	plans := map[string]Plan{
		"embedded": {Faults: []Fault{KillNode, StopNode, NodeTail, NodeDisk}},
		"nodes":    {Cluster: true, Faults: []Fault{KillNode, StopNode, CutNode}},
		"servers":  {Cluster: true, Faults: []Fault{KillServer, StopServer, CutServer}},
	}
	if *length > 0 {
		plans = map[string]Plan{
			"embedded": plans["embedded"],
			"cluster":  {Cluster: true, Faults: slices.Concat(plans["nodes"].Faults, plans["servers"].Faults, []Fault{NodeDisk, ServerTail, ServerDisk, KillAllServers})},
		}
	}
	for name, plan := range plans {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan.Seed, plan.For = *seed, *length
			h := Run(t, plan)
			if breaches := Check(h); len(breaches) > 0 {
				t.Fatalf("%d breaches, with the history in %s:\n%s", len(breaches), keep(t, h), strings.Join(breaches[:min(len(breaches), 20)], "\n"))
			}
			t.Log("survived:\n" + counts(h))
			if name == "embedded" {
				testChecker(t, h)
			}
		})
	}
}

func keep(t *testing.T, h History) string {
	file, err := os.CreateTemp("", "draftgate-history-*.json")
	rig.Check(t, err)
	defer file.Close()
	rig.Check(t, json.MarshalWrite(file, h))
	return file.Name()
}

func counts(h History) (table string) {
	n := map[string]int{"work: generations": len(h.Stories), "work: effects": len(h.Booked), "work: commits": len(h.Feeds[0])}
	for _, s := range h.Strikes {
		n["fault: "+s.Fault]++
	}
	for _, s := range h.Stories {
		if n["work: viewers"] += len(s.Viewers); s.Cut != "" {
			n["cut: "+s.Cut]++
		}
		if s.Cancelled {
			n["work: cancels"]++
		}
	}
	for _, what := range slices.Sorted(maps.Keys(n)) {
		table += fmt.Sprintf("%7d  %s\n", n[what], what)
	}
	return table
}

// testChecker plants each kind of breach in a history that has none.
func testChecker(t *testing.T, h History) {
	i := slices.IndexFunc(h.Stories, func(s *Story) bool { return s.Told[0].State == "committed" })
	if i < 0 || len(h.Booked) == 0 {
		t.Fatal("the run has committed nothing, or had no effect")
	}
	var commit string
	for line := range strings.Lines(h.Ledger) {
		if strings.Contains(line, `"type":"committed"`) {
			commit = line
		}
	}
	for kind, plant := range map[string]func(*History, *Story){
		PartialCommit: func(_ *History, s *Story) { s.Text += "and more" },
		LostAck:       func(_ *History, s *Story) { s.Told = []Decision{{State: "cancelled"}} },
		WrongDraft:    func(_ *History, s *Story) { s.Viewers = []Viewer{{State: "committed", Text: s.Text[:1], Cursor: 1}} },
		SecondEffect:  func(h *History, _ *Story) { h.Booked = slices.Concat(h.Booked, h.Booked[:1]) },
		WrongEffect:   func(h *History, _ *Story) { h.Booked = h.Booked[1:] },
		NotOneVerdict: func(h *History, _ *Story) { h.Ledger += commit },
		BadLedger:     func(h *History, _ *Story) { h.Ledger = strings.Replace(h.Ledger, "Zoë", "Zoe", 1) },
	} {
		forged, story := h, *h.Stories[i]
		forged.Stories = []*Story{&story}
		plant(&forged, &story)
		if !slices.ContainsFunc(Check(forged), func(breach string) bool { return strings.HasPrefix(breach, kind) }) {
			t.Errorf("the checker has missed a planted %s", kind)
		}
	}
}
