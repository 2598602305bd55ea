package bank_test

import (
	"bufio"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// kill -9 leaves the page cache, so it cannot show what a power cut would lose. The
// order of the server's system calls can.
func TestDecisionsAreOnDiskBeforeAnyoneActsOnThem(t *testing.T) {
	if _, err := exec.LookPath("strace"); err != nil {
		t.Skip("it needs strace")
	}
	b := bank.New()
	tools := httptest.NewServer(b)
	t.Cleanup(tools.Close)
	s := rig.Process(t, fmt.Sprintf("policies: {default: {tools: {transfer: {run: {url: %q, secret_env: BANK}}}}}", tools.URL+"/transfers"), "BANK="+b.Secret)
	finish := trace(t, s.PID())

	a := s.Must(t, "POST", "/v1/generations/g1/events", rig.Lines(rig.Open(`{"operation":"a"}`),
		`{"seq":1,"type":"delta","kind":"tool_call","call_id":"c","name":"transfer","text":"{}"}`,
		`{"seq":2,"type":"end","status":"completed"}`)).Get("actions.0")
	path := "/v1/actions/" + a.Get("id").Str
	s.Must(t, "POST", path+"/approve", `{"digest":`+a.Get("digest").Raw+"}")
	s.Must(t, "GET", path+"?wait=20s", "")
	calls := finish()

	find := func(from int, pattern string) int {
		at := regexp.MustCompile(pattern).FindStringIndex(calls[from:])
		if at == nil {
			t.Fatalf("no system call fits %s in:\n%s", pattern, calls[from:])
		}
		return from + at[0]
	}
	const ledgerFile = `\(\d+<[^>]*DRAFTGATE_LEDGER[^>]*\.blk>`
	for record, consequence := range map[string]string{
		`"type":"committed"`:   `"HTTP/1.1 200.*"state":"committed"`,
		`"state":"ready"`:      `"HTTP/1.1 200.*"detail":"approved"`,
		`"state":"dispatched"`: `"POST /transfers`,
	} {
		written := find(0, `write\w*`+ledgerFile+".*"+record)
		if synced := find(written, `sync`+ledgerFile); find(0, consequence) < synced {
			t.Errorf("%s left before the record with %s was synced", consequence, record)
		}
	}
}

// trace lists a process's writes and syncs in the order in which they end. It slows
// every sync, so that whatever does not wait for one overtakes it.
func trace(t *testing.T, pid int) (finish func() string) {
	file := filepath.Join(t.TempDir(), "trace")
	strace := exec.CommandContext(t.Context(), "strace", "-f", "-y", "-z", "-s", "4096", "-o", file, "-p", strconv.Itoa(pid),
		"-e", "trace=write,writev,pwrite64,fsync,fdatasync", "-e", "inject=fsync,fdatasync:delay_enter=100000")
	stderr, err := strace.StderrPipe()
	rig.Check(t, err)
	rig.Check(t, strace.Start())
	if first, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(first, "attached") {
		t.Skipf("strace cannot trace here (%v): %s", strace.Wait(), first)
	}
	return func() string {
		rig.Check(t, strace.Process.Signal(os.Interrupt))
		_ = strace.Wait() // it ends by that signal
		calls, err := os.ReadFile(file)
		rig.Check(t, err)
		return strings.ReplaceAll(string(calls), `\"`, `"`)
	}
}
