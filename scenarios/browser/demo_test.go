package browser_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// serveDemo runs the README's command, and returns the link that it prints. It must
// leave nothing behind, where it ran or among the temporary files.
func serveDemo(t *testing.T) (link string) {
	binary, err := rig.Binary()
	rig.Check(t, err)
	dir := t.TempDir()
	cmd := exec.Command(binary, "serve", "--demo", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0", "--log-level", "error")
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"TMPDIR=" + dir}, t.Output()
	out, err := cmd.StdoutPipe()
	rig.Check(t, err)
	rig.Check(t, cmd.Start())
	t.Cleanup(func() {
		rig.Check(t, cmd.Process.Signal(os.Interrupt))
		rig.Check(t, cmd.Wait())
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("the demo left %v", left)
		}
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.Contains(lines.Text(), "/demo#code=") {
			return strings.TrimSpace(lines.Text())
		}
	}
	t.Fatal("serve --demo printed no link")
	return ""
}

func TestTheDemoShowsItsFiveThings(t *testing.T) {
	t.Parallel()
	p := newTab(t)
	p.visit(serveDemo(t))
	p.sees("#books", "0 EUR")
	p.look("demo-start")
	// This keeps every text that the draft has had.
	const watch = `(window.seen = "", new MutationObserver(() => seen += document.querySelector(".draft .text")?.textContent + "\n")
		.observe(document.body, {subtree: true, childList: true, characterData: true}))`

	p.eval(watch)
	p.press("#mask", "")
	p.sees(".draft.open", "on file is [CREDIT_CARD], and")
	p.sees(".draft.committed", "Ready")
	p.sees("#lesson", "held back")
	p.until(`seen.includes("[CREDIT_CARD]") && !/[14]/.test(seen)`)
	p.look("demo-mask")

	p.press("#reload", "")
	p.sees("#chat", "This page was reloaded")
	p.until(`performance.getEntriesByType("navigation")[0].type === "reload"`)
	p.sees(".draft.committed", "at each step.")
	p.until(`document.querySelector("#chat pre").textContent === document.querySelector(".draft .text").textContent`)

	p.eval(watch)
	p.press("#secret", "")
	p.sees(".draft.ended", "guardrail_blocked")
	p.sees(".draft.ended .text", "The export runs at two")
	p.until(`seen.includes("access key") && !seen.includes("key A")`)
	p.look("demo-secret")

	p.press("#cut", "")
	p.sees(".draft.ended", "no_terminal")
	p.lacks(".draft", "Ready")
	p.lacks("#payment", "")
	p.until(`fetch("/demo/books").then(r => r.json()).then(books => books.transfers.length === 0)`)
	p.look("demo-cut")

	p.press("#pay", "")
	p.sees("#payment", "awaiting approval")
	p.look("demo-approve")
	p.press("#payment button", "Approve twice")
	p.sees("#payment .badge", "succeeded")
	p.sees("#payment .timeline", "unknown")
	p.sees("#books", "1250 EURpaid in 1 transfer")
	p.sees("#lesson", "Two approvals")
	p.look("demo-paid")

	p.press("#chat a", "See this generation")
	p.sees(".machine .current", "executed")
	p.press("nav a", "Overview")
	p.sees(".outcomes", "no_terminal")

	// Here the binary is built already, so no second test waits for it.
	t.Run("it refuses a real configuration", refusesARealConfiguration)
}

func refusesARealConfiguration(t *testing.T) {
	binary, err := rig.Binary()
	rig.Check(t, err)
	out, err := exec.Command(binary, "serve", "--demo", "--config", "real.yaml").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "does not go with --config") {
		t.Errorf("%v: %s", err, out)
	}
}
