// Command draftgate runs the server, and is its client.
//
// Each command is a field in commands, and a type with a Run method. One that talks to
// a server embeds remote. All print through a terminal, which keeps text as text.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

const defaultListen = "127.0.0.1:8750"

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitBlocked     = 3
	exitInterrupted = 130
)

var (
	// errReported fails a command whose output has said why.
	errReported = errors.New("failed")
	// errBlocked is a verdict, which a script must be able to tell from a failure.
	errBlocked = errors.New("blocked")
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)

	parser := kong.Must(&commands{},
		kong.Name("draftgate"),
		kong.Description("Show a model's draft at once; rely only on what is whole, valid and committed."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": version(), "data": "./draftgate-data", "listen": defaultListen},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(newTerminal(os.Stdout)),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	} else if len(args) > 1 && args[0] == completeWord {
		newTerminal(os.Stdout).complete(parser.Model.Node, args[1:])
		return exitOK
	}
	stderr := newTerminal(os.Stderr)
	parsed, err := parser.Parse(args)
	if err != nil {
		stderr.linef("draftgate: %v\nAdd --help to see the commands and their flags.", err)
		return exitUsage
	}
	switch err := parsed.Run(); {
	case err == nil:
		return exitOK
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, errBlocked):
		return exitBlocked
	case !errors.Is(err, errReported):
		stderr.failure(err)
	}
	return exitFailed
}
