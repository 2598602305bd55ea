package main

import (
	"fmt"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/adapters/console"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/demo"
)

type demoFlags struct {
	Demo bool `help:"Add a scripted model, a mock bank and a chat page. Without --data, nothing is kept."`

	// given has the names of the flags on the command line.
	given []string
}

// AfterApply is called by kong.
func (f *demoFlags) AfterApply(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		if step.Flag != nil {
			f.given = append(f.given, step.Flag.Name)
		}
	}
	// The chat page needs no key, so it must not stand in front of real models, tools or ledgers.
	for _, name := range []string{"config", "nats-url", "tls-cert"} {
		if f.Demo && slices.Contains(f.given, name) {
			return fmt.Errorf("--demo brings its own setup, so it does not go with --%s", name)
		}
	}
	return nil
}

// prepareDemo starts the mocks, and points the command at their configuration.
func (c *serveCmd) prepareDemo(opts *node.Options) (stop func(), err error) {
	if !c.Demo {
		return func() {}, nil
	}
	d, err := demo.Start()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(c.given, "data") {
		c.Data = d.Data
	}
	c.Config, opts.Data, opts.MountDemo = d.Config, c.Data, d.Mount
	if opts.Config, err = config.Load(c.Config); err != nil {
		d.Close()
		return nil, err
	}
	return d.Close, nil
}

func (f *demoFlags) announceConsole(t *terminal, n *node.Node) {
	invitation, path := "Open the console", "/console"
	if f.Demo {
		invitation, path = "Open the demo, whose model is scripted and whose bank is a mock", "/demo"
	}
	t.linef("\n%s:\n  %s\nThe link signs in once, within %.0f minutes. After that, sign in with the key.",
		t.paint(bold, invitation), n.SignInLink(path), console.CodeLife.Minutes())
}
