//go:build linux

package bed

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/draftgate/draftgate/scenarios/deploy"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// serverBinary is the NATS server of go.mod's version, from Go's build cache.
var serverBinary = sync.OnceValues(func() (string, error) {
	path, err := exec.Command("go", "tool", "-n", "nats-server").Output()
	if err != nil {
		return "", fmt.Errorf("building nats-server: %w", err)
	}
	return strings.TrimSpace(string(path)), nil
})

// Password is that of a user in accounts.conf.
func Password(user string) string { return "secret-of-" + user }

// URL is an address with a user's credentials.
func URL(user, addr string) string { return "nats://" + user + ":" + Password(user) + "@" + addr }

// Server is one nats-server process.
type Server struct {
	// Addr is where clients connect, and Store is JetStream's folder.
	Name, Addr, Store string
	// Dir has the files of scenarios/deploy, which the next Start reads.
	Dir string
	// Wires carry its routes, in both directions.
	Wires Wires

	routeAddr string
	routes    []string
	args      []string
	process   *exec.Cmd
}

// NewServer prepares a server, which ends with the test.
func NewServer(t testing.TB, name string) *Server {
	s := &Server{Name: name, Addr: reserve(t), routeAddr: reserve(t), Dir: t.TempDir(), Store: t.TempDir()}
	rig.Check(t, os.CopyFS(s.Dir, deploy.Config))
	t.Cleanup(func() {
		if s.Kill(); t.Failed() {
			t.Logf("the log of %s:\n%s", name, tail(strings.Join(notable.FindAllString(s.Log(), -1), "\n")))
		}
	})
	return s
}

// reserve returns an address on which nobody else will listen during the test.
func reserve(t testing.TB) string {
	addr, release, err := rig.ReservePort()
	rig.Check(t, err)
	t.Cleanup(release)
	return addr
}

// Edit changes one of the server's files.
func (s *Server) Edit(t testing.TB, file string, change func(string) string) {
	path := filepath.Join(s.Dir, file)
	text, err := os.ReadFile(path)
	rig.Check(t, err)
	rig.Check(t, os.WriteFile(path, []byte(change(string(text))), 0o600))
}

// Start returns once the server takes connections.
func (s *Server) Start() error {
	binary, err := serverBinary()
	if err != nil {
		return err
	}
	cmd := exec.Command(binary, append([]string{"--config", filepath.Join(s.Dir, "nats.conf")}, s.args...)...)
	cmd.Env = []string{"NATS_ROUTES=[" + strings.Join(s.routes, ",") + "]"}
	settings := map[string]string{"NAME": s.Name, "LISTEN": s.Addr, "ROUTE_LISTEN": s.routeAddr, "STORE": s.Store}
	for _, user := range []string{"route", "draftgate", "producer", "viewer", "backend"} {
		settings[strings.ToUpper(user)+"_PASSWORD"] = Password(user)
	}
	for name, value := range settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("NATS_%s=%q", name, value))
	}
	log, err := os.OpenFile(filepath.Join(s.Dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, rig.DiesWithParent()
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process = cmd
	return rig.Eventually(func() error {
		conn, err := net.Dial("tcp", s.Addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// PID is the id of the running process.
func (s *Server) PID() int { return s.process.Process.Pid }

// Kill is kill -9, and returns once the process has gone.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have ended by itself
		_ = s.process.Wait()
		s.process = nil
	}
}

// Log is all that the server has logged, in every run.
func (s *Server) Log() string {
	log, _ := os.ReadFile(filepath.Join(s.Dir, "log")) // there is none before the start
	return string(log)
}

var notable = regexp.MustCompile(`.*(\[(WRN|FTL)\]|JetStream .*leader|nats-server:).*`)

func tail(log string) string { return log[max(0, len(log)-4<<10):] }
