package scenarios_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/draftgate/draftgate/scenarios/rig"
	"github.com/draftgate/draftgate/scenarios/verbs"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, for a disk or a timeout, so more run at once than
	// there are cores. The command line is parsed later, and can overrule this.
	_ = flag.Set("test.parallel", "8")
	rig.Main(m)
}

// TestScripts runs scripts/TOPIC/NAME.txtar as TestScripts/TOPIC/NAME.
func TestScripts(t *testing.T) {
	t.Parallel()
	topics, err := os.ReadDir("scripts")
	rig.Check(t, err)
	for _, topic := range topics {
		t.Run(topic.Name(), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, verbs.Params(filepath.Join("scripts", topic.Name())))
		})
	}
}
