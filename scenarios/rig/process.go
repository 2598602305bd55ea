package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// buildDir holds the binary, once it is built.
var buildDir string

// Binary builds the draftgate command, once in each run, and returns its path.
var Binary = sync.OnceValues(func() (path string, err error) {
	if buildDir, err = os.MkdirTemp("", "draftgate-build-"); err != nil {
		return "", err
	}
	path = filepath.Join(buildDir, "draftgate")
	// Leaving out the debugger's tables halves the time to link.
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "github.com/draftgate/draftgate/cmd/draftgate")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building draftgate: %w\n%s", err, out)
	}
	return path, nil
})

// RemoveBinary deletes what Binary has built.
func RemoveBinary() { _ = os.RemoveAll(buildDir) }

// Main is the TestMain of a package that uses Binary or Process.
func Main(m *testing.M) {
	defer RemoveBinary()
	m.Run()
}

type process struct {
	*os.Process
	// err is set before exited closes.
	err    error
	exited chan struct{}
}

func spawn(cmd *exec.Cmd) (*process, error) {
	cmd.SysProcAttr = DiesWithParent()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{Process: cmd.Process, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

func (s *Server) startProcess(file, listen, natsListen string) (token string, err error) {
	cmd := exec.Command(s.Binary, "serve", "--config", file, "--data", s.Data, "--listen", listen, "--nats-listen", natsListen)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DRAFTGATE_") }), s.Env...)
	cmd.Stdout, cmd.Stderr = &s.log, &s.log
	before := len(s.Log())
	p, err := spawn(cmd)
	if err != nil {
		return "", err
	}
	for timeout := time.After(2 * Patience); !strings.Contains(s.Log()[before:], "NATS  "+s.NATSURL); {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-p.exited:
			return "", fmt.Errorf("draftgate serve ended (%w): %s", p.err, s.Log()[before:])
		case <-timeout:
			return "", errors.Join(errors.New("draftgate serve did not become ready"), p.kill())
		}
	}
	s.process = p
	for _, v := range s.Env {
		if token, ok := strings.CutPrefix(v, "DRAFTGATE_TOKEN="); ok {
			return token, nil
		}
	}
	made, err := os.ReadFile(filepath.Join(s.Data, "admin.token"))
	return strings.TrimSpace(string(made)), err
}

// Kill is kill -9, and returns once the process has gone.
func (s *Server) Kill() error {
	if s.process == nil {
		return errors.New("only a running process can be killed")
	}
	defer s.client.CloseIdleConnections()
	p := s.process
	s.process = nil
	return p.kill()
}

// PID is the id of the running process.
func (s *Server) PID() int { return s.process.Pid }

func (p *process) kill() error {
	err := p.Kill()
	<-p.exited
	return err
}

func (p *process) terminate() error {
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-p.exited:
		return p.err
	case <-time.After(Patience):
		return errors.Join(errors.New("draftgate serve did not stop on SIGTERM"), p.kill())
	}
}
