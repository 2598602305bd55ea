//go:build linux

package deploy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/domain/audit"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestEachNodeScrubsItsOwnFile(t *testing.T) {
	skipIfShort(t)
	calmly(t, func(t *trial) {
		b := startCluster(t)
		first, second := b.Nodes[0], b.Nodes[1]
		first.Must(t, "POST", path("done")+"/events", rig.Lines(rig.Answer(`{"principal":"doomed"}`, "doomed words")...))
		first.Must(t, "POST", path("open")+"/events", rig.Lines(rig.Open(`{"principal":"doomed"}`), rig.Delta(1, "doomed draft")))
		action := "/v1/actions/" + order(t, first, "paid").Get("id").Str

		want(t, second.Must(t, "POST", "/v1/erasures", `{"principal":"doomed"}`), "erased", `["done","open"]`)
		want(t, second.Must(t, "POST", path("paid")+"/erase", ""), "actions.0.state", "cancelled")
		for _, node := range b.Nodes {
			want(t, node.Must(t, "GET", action, ""), "[state,erased,arguments]", `["cancelled",true,null]`)
			var checker audit.Checker
			export := node.Must(t, "GET", "/v1/audit/export", "").Body
			for line := range strings.Lines(export) {
				checker.Line([]byte(line))
			}
			if report := checker.Close(0); !report.OK || strings.Contains(export+node.Must(t, "GET", path("open")+"/draft", "").Body, "doomed") {
				t.Errorf("%v in %s", report.Problems, export)
			}
			rig.Check(t, rig.Eventually(func() error {
				if files, err := node.Search("doomed"); err != nil || len(files) > 0 {
					return fmt.Errorf("it is still in %v (%w)", files, err)
				}
				return nil
			}))
		}
	})
}
