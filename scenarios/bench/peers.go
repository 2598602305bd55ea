package main

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/draftgate/draftgate/scenarios/rig"
)

//go:embed peers/*.js peers/*.json
var peerFiles embed.FS

// tools are what the comparison needs beside draftgate. Each is made ready when it
// is first asked for, and gives its path.
type tools struct {
	relaybench, peers func() (string, error)
}

var errNoTool = errors.New("no load tool (see -relaybench)")

// newTools keeps what it builds and installs in dir.
func newTools(dir, relaybenchSource string) tools {
	return tools{
		relaybench: sync.OnceValues(func() (string, error) {
			binary := filepath.Join(dir, "relaybench")
			if _, err := output(exec.Command("go", "build", "-C", relaybenchSource, "-buildvcs=false", "-o", binary, ".")); err != nil {
				return "", fmt.Errorf("%w: %w", errNoTool, err)
			}
			return binary, nil
		}),
		peers: sync.OnceValues(func() (string, error) {
			folder := filepath.Join(dir, "peers")
			err := os.CopyFS(dir, peerFiles)
			if err == nil {
				install := exec.Command("npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund")
				install.Dir = folder
				_, err = output(install)
			}
			return folder, err
		}),
	}
}

// output runs a command to its end. An error has what it printed.
func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w %.500s", filepath.Base(cmd.Path), cmd.Args[1], err, out)
	}
	return out, err
}

// launch starts a server for the length of the workload.
func (b *bench) launch(command func(port string) *exec.Cmd) (*rig.Program, error) {
	p, err := rig.Launch(command)
	if err == nil {
		b.programs = append(b.programs, p)
	}
	return p, err
}

// node launches Node.js in the folder where the peers are installed.
func (b *bench) node(args func(port string) []string, env ...string) (*rig.Program, error) {
	folder, err := b.tools.peers()
	if err != nil {
		return nil, err
	}
	return b.launch(func(port string) *exec.Cmd {
		cmd := exec.Command("node", args(port)...)
		cmd.Dir, cmd.Env = folder, append(append(os.Environ(), "NODE_ENV=production"), env...)
		return cmd
	})
}
