// Package rig runs the real server for tests and benchmarks, and talks to it as an
// outside user would: with plain HTTP and a stock NATS client.
//
//	s := rig.Node(t, "limits: {gap_timeout: 1s}")
//	view := s.Must(t, "POST", "/v1/generations/g1/events", rig.Lines(rig.Answer("{}", "Hello")...))
//	fmt.Println(view.Get("result.text"))
package rig

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
)

// Patience bounds every wait. Only a failure takes this long.
const Patience = 30 * time.Second

// Server is a draftgate that can be stopped, and started again on the same data
// folder and ports.
type Server struct {
	// URL and NATSURL are where it listens. Token is set by the first Start.
	URL, NATSURL, Token string
	// Data is the data folder.
	Data string

	// Config is the YAML that the next Start reads.
	Config string
	// Binary, if set, is run as a process, with Env added to its environment.
	Binary string
	Env    []string
	// Tune adjusts a node that runs in this process.
	Tune func(*node.Options)

	dir     string
	client  *http.Client
	log     logBuffer
	node    *node.Node
	process *process
	// held are the ports and connections that Close gives up.
	held []func()
}

// New prepares a server that keeps its files in dir. The caller must Close it.
func New(dir, yaml string) (*Server, error) {
	s := &Server{
		Data: filepath.Join(dir, "data"), Config: yaml, dir: dir,
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}},
	}
	for scheme, url := range map[string]*string{"http://": &s.URL, "nats://": &s.NATSURL} {
		addr, release, err := ReservePort()
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		*url, s.held = scheme+addr, append(s.held, release)
	}
	return s, nil
}

// Node starts a server in this process, for the length of a test.
func Node(t testing.TB, yaml string, tune ...func(*node.Options)) *Server {
	t.Helper()
	return start(t, yaml, func(s *Server) {
		s.Tune = func(o *node.Options) {
			for _, f := range tune {
				f(o)
			}
		}
	})
}

// Process starts the real binary, for the length of a test. See Main.
func Process(t testing.TB, yaml string, env ...string) *Server {
	t.Helper()
	binary, err := Binary()
	Check(t, err)
	return start(t, yaml, func(s *Server) { s.Binary, s.Env = binary, env })
}

func start(t testing.TB, yaml string, prepare func(*Server)) *Server {
	t.Helper()
	s, err := New(t.TempDir(), yaml)
	Check(t, err)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Errorf("stopping the server: %v", err)
		}
		if t.Failed() {
			t.Logf("the server's log:\n%s", s.Log())
		}
	})
	prepare(s)
	Check(t, s.Start())
	return s
}

// Check ends a test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Start returns once the server is serving.
func (s *Server) Start() error {
	if s.node != nil || s.process != nil {
		return errors.New("the server is running already")
	}
	file := filepath.Join(s.dir, "draftgate.yaml")
	if err := os.WriteFile(file, []byte(s.Config), 0o600); err != nil {
		return err
	}
	listen, natsListen := strings.TrimPrefix(s.URL, "http://"), strings.TrimPrefix(s.NATSURL, "nats://")
	launch := s.startNode
	if s.Binary != "" {
		launch = s.startProcess
	}
	token, err := launch(file, listen, natsListen)
	// Clients that outlive a restart read Token meanwhile.
	if err == nil && token != s.Token {
		s.Token = token
	}
	return err
}

func (s *Server) startNode(file, listen, natsListen string) (token string, err error) {
	opts := node.Options{Data: s.Data, Listen: listen, NATSListen: natsListen, Log: slog.New(slog.NewTextHandler(&s.log, nil))}
	if opts.Config, err = config.Load(file); err != nil {
		return "", err
	}
	if s.Tune != nil {
		s.Tune(&opts)
	}
	if s.node, err = node.Start(context.Background(), opts); err != nil {
		return "", err
	}
	return s.node.Token, nil
}

// Stop shuts the server down gracefully: a process gets SIGTERM, and must exit 0.
func (s *Server) Stop() (err error) {
	// An HTTP server waits for a connection that has not sent its first request.
	s.client.CloseIdleConnections()
	defer s.client.CloseIdleConnections()
	switch {
	case s.node != nil:
		err = s.node.Close()
	case s.process != nil:
		err = s.process.terminate()
	}
	s.node, s.process = nil, nil
	return err
}

// Restart is Stop and then Start.
func (s *Server) Restart() error {
	if err := s.Stop(); err != nil {
		return err
	}
	return s.Start()
}

// Close stops the server for good.
func (s *Server) Close() error {
	err := s.Stop()
	for _, release := range s.held {
		release()
	}
	s.held = nil
	return err
}

// Log is all that the server has logged or printed, in every run.
func (s *Server) Log() string { return s.log.String() }

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// Eventually calls try until it succeeds, or returns its last error.
func Eventually(try func() error) error {
	for deadline := time.Now().Add(Patience); ; time.Sleep(10 * time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
