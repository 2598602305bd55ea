package recovery_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// world is what outlives a server: a bank, and the configuration that leads to it.
type world struct {
	*testing.T
	bank *bank.Bank
	yaml string
}

// Only the status URL knows of transfers. A mail cannot be asked about, and may be sent again.
const tools = `policies:
  default:
    tools:
      transfers: {approval: "args.amount > 100", run: {url: "%[1]s/transfers", status_url: "%[1]s/status/{key}", secret_file: %[2]q, concurrency: 1, timeout: 1m}}
      mail: {run: {url: "%[1]s/mail", secret_file: %[2]q, idempotent: true}}
`

func newWorld(t *testing.T) *world {
	t.Parallel()
	w, secret := &world{T: t, bank: bank.New()}, filepath.Join(t.TempDir(), "bank.secret")
	server := httptest.NewServer(w.bank)
	t.Cleanup(server.Close)
	rig.Check(t, os.WriteFile(secret, []byte(w.bank.Secret), 0o600))
	w.yaml = fmt.Sprintf(tools, server.URL, secret)
	return w
}

// stopped prepares a server that has not run yet.
func (w *world) stopped() *rig.Server {
	s, err := rig.New(w.TempDir(), w.yaml)
	rig.Check(w, err)
	w.Cleanup(func() { rig.Check(w, s.Close()) })
	return s
}

// draftgate runs a command. With a server, it is that one's client.
func draftgate(t testing.TB, s *rig.Server, args ...string) (string, error) {
	t.Helper()
	binary, err := rig.Binary()
	rig.Check(t, err)
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DRAFTGATE_") })
	if s != nil {
		cmd.Env = append(cmd.Env, "DRAFTGATE_URL="+s.URL, "DRAFTGATE_TOKEN="+s.Token)
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func succeeds(t testing.TB, s *rig.Server, args ...string) string {
	t.Helper()
	out, err := draftgate(t, s, args...)
	if err != nil {
		t.Fatalf("draftgate %v: %v\n%s", args, err, out)
	}
	return out
}

func fails(t testing.TB, s *rig.Server, saying string, args ...string) {
	t.Helper()
	if out, err := draftgate(t, s, args...); err == nil || !strings.Contains(out, saying) {
		t.Errorf("draftgate %v should fail with %q, but gives %v\n%s", args, saying, err, out)
	}
}

func backUp(t testing.TB, s *rig.Server) (file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "backup")
	succeeds(t, s, "backup", file)
	return file
}

// want compares what gjson paths pick, given as path=value, once they have come to be so.
func want(t testing.TB, s *rig.Server, path string, values ...string) (reply rig.Reply) {
	t.Helper()
	rig.Check(t, rig.Eventually(func() (err error) {
		reply, err = s.Try("GET", path, "")
		for _, pair := range values {
			if field, value, _ := strings.Cut(pair, "="); err == nil && reply.Get(field).String() != value {
				err = fmt.Errorf("%s lacks %s: %v", path, pair, reply)
			}
		}
		return err
	}))
	return reply
}

func generation(id string) string { return "/v1/generations/" + id }

func send(t testing.TB, s *rig.Server, id string, events ...string) rig.Reply {
	t.Helper()
	return s.Must(t, "POST", generation(id)+"/events", rig.Lines(events...))
}

// call is the events of an answer that calls a tool.
func call(operation, tool string, amount int) []string {
	return []string{
		rig.Open(fmt.Sprintf(`{"operation":%q}`, operation)),
		fmt.Sprintf(`{"seq":1,"type":"delta","kind":"tool_call","call_id":"call_1","name":%q,"text":"{\"amount\":%d}"}`, tool, amount),
		`{"seq":2,"type":"end","status":"completed"}`,
	}
}

// order commits a call, and returns the path of its action.
func order(t testing.TB, s *rig.Server, id, tool string, amount int) string {
	t.Helper()
	return "/v1/actions/" + send(t, s, id, call(id, tool, amount)...).Get("actions.0.id").Str
}

func approve(t testing.TB, s *rig.Server, action string) {
	t.Helper()
	s.Must(t, "POST", action+"/approve", `{"digest":"`+want(t, s, action).Get("digest").Str+`"}`)
}
