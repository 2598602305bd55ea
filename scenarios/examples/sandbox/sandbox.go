// Package sandbox runs an example with no provider's key: a real draftgate on the
// example's own configuration, a scripted model and a mock bank, all on loopback.
package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// Sandbox is the surroundings of one example.
type Sandbox struct {
	*rig.Server
	Model *Model
	Bank  *bank.Bank
	// Source is the example's folder, and Dir a temporary one that Close removes.
	Source, Dir string
	// Address is a free host and port, for what the example itself serves.
	Address string

	env  []string
	undo []func()
}

// Start starts the server on an example's draftgate.yaml. The model waits for pace
// after each piece of an answer. The caller must Close the sandbox.
func Start(example string, pace time.Duration) (*Sandbox, error) {
	s := &Sandbox{Model: &Model{pace: pace}, Bank: bank.New()}
	if err := s.start(example); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sandbox) start(example string) error {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return fmt.Errorf("finding the checkout: %w", err)
	}
	s.Source = filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), "scenarios", "examples", example)
	if s.Dir, err = os.MkdirTemp("", "draftgate-example-"); err != nil {
		return err
	}
	s.undo = append(s.undo, func() { _ = os.RemoveAll(s.Dir) })
	address, release, err := rig.ReservePort()
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/", s.Model)
	mux.Handle("/bank/", http.StripPrefix("/bank", s.Bank))
	mocks := httptest.NewServer(mux)
	s.Address, s.undo = address, append(s.undo, release, mocks.Close, mocks.CloseClientConnections)

	config, err := s.configure(mocks)
	if err != nil {
		return err
	}
	if s.Server, err = rig.New(s.Dir, config); err != nil {
		return err
	}
	if err := s.Start(); err != nil {
		return err
	}
	s.env = append(s.env, "SANDBOX="+s.Dir, "ADDRESS="+s.Address,
		"DRAFTGATE_URL="+s.URL, "DRAFTGATE_TOKEN="+s.Token, "NATS_URL="+s.NATSURL,
		"OPENAI_BASE_URL="+mocks.URL+"/v1", "OPENAI_API_KEY="+mock.Key, "MODEL=scripted")
	return nil
}

var secretField = regexp.MustCompile(`_env: (\w+)`)

// configure points the example's configuration at the mocks, and makes up its secrets.
// The server reads those from files, so that sandboxes can share a process.
func (s *Sandbox) configure(mocks *httptest.Server) (string, error) {
	file, err := os.ReadFile(filepath.Join(s.Source, "draftgate.yaml"))
	if err != nil {
		return "", err
	}
	upstreams, err := mock.Config(s.Dir, &mock.Upstream{Server: mocks})
	config := strings.NewReplacer("https://bank.example", mocks.URL+"/bank", "127.0.0.1:3000", s.Address).Replace(string(file))
	config = secretField.ReplaceAllStringFunc(config, func(field string) string {
		name, secret := strings.TrimPrefix(field, "_env: "), s.Bank.Secret
		if name != "BANK_SECRET" { // which only draftgate holds
			secret = rand.Text()
			s.env = append(s.env, name+"="+secret)
		}
		path := filepath.Join(s.Dir, name)
		err = errors.Join(err, os.WriteFile(path, []byte(secret), 0o600))
		return fmt.Sprintf("_file: %q", path)
	})
	return upstreams + config, err
}

// Has says what is missing, if a program cannot be run.
func (s *Sandbox) Has(program string) error {
	if _, err := find(program); err != nil {
		return fmt.Errorf("this example needs %s: %w", program, err)
	}
	if _, err := os.Stat(filepath.Join(s.Source, "../../../node_modules/openai")); program == "node" && err != nil {
		return errors.New("this example needs `npm ci` in the project's root")
	}
	return nil
}

// find also looks where Debian puts servers, which is on no ordinary user's PATH.
func find(program string) (string, error) {
	if path, err := exec.LookPath("/usr/sbin/" + program); err == nil {
		return path, nil
	}
	return exec.LookPath(program)
}

// Command prepares a program that runs in the example's folder, and knows the
// sandbox's addresses and keys. It is interrupted when ctx ends.
func (s *Sandbox) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.Source, append(os.Environ(), s.env...), rig.DiesWithParent()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 5*time.Second
	return cmd
}

// Close stops everything, and removes the temporary folder.
func (s *Sandbox) Close() (err error) {
	if s.Server != nil {
		err = s.Server.Close()
	}
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
	return err
}
