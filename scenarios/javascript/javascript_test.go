package javascript

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestTheAISDKReadsDrafts(t *testing.T)      { run(t, "ai-sdk.js") }
func TestTheNATSClientReadsDrafts(t *testing.T) { run(t, "nats.js") }

// An action of this tool waits for approval, and no test gives it.
const config = `policies:
  payments: {tools: {transfer: {run: {url: "http://127.0.0.1:1/never", secret_env: BANK_SECRET}}}}`

func run(t *testing.T, script string) {
	t.Helper()
	node, err := exec.LookPath("node")
	if err == nil {
		_, err = os.Stat("../../node_modules/ai")
	}
	if err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("Node and `npm ci` are required under CI: %v", err)
		}
		t.Skipf("this test needs Node, and `npm ci` in the project's root: %v", err)
	}
	// Reading the scripts tells Go's test cache that the result depends on them.
	for _, file := range []string{script, "rig.js"} {
		_, err := os.ReadFile(file)
		rig.Check(t, err)
	}
	t.Setenv("BANK_SECRET", "whsec_bm90IGEgc2VjcmV0LCBvbmx5IGEgdGVzdA==")
	s := rig.Node(t, config)
	ctx, cancel := context.WithTimeout(t.Context(), 2*rig.Patience)
	defer cancel()
	// Node 20 has WebSocket only with this flag.
	cmd := exec.CommandContext(ctx, node, "--experimental-websocket", script)
	cmd.Env = append(os.Environ(), "DRAFTGATE_URL="+s.URL, "DRAFTGATE_TOKEN="+s.Token)
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Errorf("%s: %v", script, err)
	}
}
