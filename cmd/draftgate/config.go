package main

import (
	"errors"
	"os"

	"github.com/draftgate/draftgate/adapters/config"
)

type configCheckCmd struct {
	File string `arg:"" help:"The configuration, in YAML or JSON."`
}

func (c *configCheckCmd) Run(t *terminal) error {
	if c.File == "" { // Load would answer with the defaults
		return errors.New("the name of the file is empty")
	}
	cfg, err := config.Load(c.File)
	if err != nil {
		return err
	}
	t.linef("%s is valid.", c.File)
	for _, p := range cfg.Policies.All() {
		t.field("policy", p.Name+", version "+p.Version)
	}
	for _, missing := range cfg.Missing {
		newTerminal(os.Stderr).linef("warning: %v; serve will need it", missing)
	}
	return nil
}
