// Command examples runs one of the programs in this folder, each of which uses
// draftgate as a customer would. It needs no provider's key: see package sandbox.
//
//	go run ./scenarios/examples chat
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/draftgate/draftgate/scenarios/examples/sandbox"
)

type example struct {
	command []string
	// needs has the programs that it runs.
	needs []string
}

var examples = map[string]example{
	"chat":      {[]string{"node", "server.js"}, []string{"node"}},
	"sdks":      {[]string{"node", "main.js"}, []string{"node"}},
	"extractor": {[]string{"bash", "run.sh"}, []string{"bash"}},
	"operator":  {[]string{"bash", "run.sh"}, []string{"bash", "nginx", "openssl", "curl", "jq"}},
}

func main() {
	if len(os.Args) < 2 || examples[os.Args[1]].command == nil {
		fmt.Fprintln(os.Stderr, "usage: go run ./scenarios/examples", strings.Join(slices.Sorted(maps.Keys(examples)), "|"))
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(name string, args []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s, err := sandbox.Start(name, 50*time.Millisecond)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	e := examples[name]
	for _, program := range e.needs {
		if err := s.Has(program); err != nil {
			return err
		}
	}
	if slices.Contains(e.needs, "nginx") {
		if err := s.Proxy(); err != nil {
			return err
		}
	}
	fmt.Printf("The console is at %s/console, and takes the key %s\n\n", s.URL, s.Token)
	cmd := s.Command(ctx, e.command[0], slices.Concat(e.command[1:], args)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}
