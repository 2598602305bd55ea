package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

// guardCommands is embedded in commands.
type guardCommands struct {
	Guard struct {
		Test guardTestCmd `cmd:"" help:"Run a text through a policy. Exits with 3 if it is blocked."`
		Eval guardEvalCmd `cmd:"" help:"Score a policy on a labelled corpus."`
	} `cmd:"" group:"Guardrails" help:"Prove a policy before it ships."`
	Matches matchesCmd `cmd:"" group:"Guardrails" help:"List what the guardrails have matched, newest first."`
}

// candidate holds the flags that name a policy to try.
type candidate struct {
	remote
	Policy     string      `help:"A policy of the running server, or of --config." placeholder:"NAME" xor:"named"`
	Config     string      `help:"Take the policy from this configuration, with no server." placeholder:"FILE" xor:"offline"`
	PolicyFile string      `help:"A file that holds one policy; needs no server." placeholder:"FILE" xor:"named,offline"`
	Preset     []string    `help:"Presets, such as pii_shield or secrets_blocker; needs no server." placeholder:"NAME" xor:"named,offline"`
	Stage      guard.Stage `help:"Whose rules apply: input or output." enum:"input,output" default:"output"`
}

// load returns the policy, or nil if the flags name none that is on this machine.
func (c *candidate) load() (p *policy.Policy, limits domain.Limits, err error) {
	switch limits = domain.DefaultLimits(); {
	case c.Config != "":
		var cfg config.Config
		if cfg, err = config.Load(c.Config); err == nil {
			limits = cfg.Limits
			p, err = cfg.Policies.Get(c.Policy)
		}
	case c.PolicyFile != "":
		var data []byte
		if data, err = os.ReadFile(c.PolicyFile); err == nil {
			if p, err = config.ParsePolicy("unsaved", data); err != nil {
				err = fmt.Errorf("%s%s", c.PolicyFile, strings.TrimPrefix(err.Error(), "unsaved"))
			}
		}
	case len(c.Preset) > 0:
		var spec policy.Spec
		for _, name := range c.Preset {
			spec.Guardrails = append(spec.Guardrails, policy.Guardrail{Rule: guard.Rule{Preset: name}})
		}
		p, err = policy.Compile("unsaved", spec)
	}
	return p, limits, err
}

// maxRead bounds a text or a corpus, which are held in memory.
const maxRead = 256 << 20

// readAll reads a file, or standard input for "-", which a signal need not wait for.
func readAll(ctx context.Context, path string) ([]byte, error) {
	in, err := openInput(path)
	if err != nil {
		return nil, err
	}
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		if data, err = io.ReadAll(io.LimitReader(in.body, maxRead+1)); len(data) > maxRead {
			err = fmt.Errorf("the input is larger than %d bytes", maxRead)
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		return data, err
	}
}

func (t *terminal) skipped(rules []string) {
	if len(rules) > 0 {
		t.linef("%s %s", t.paint(yellow, "Not run, since they call out:"), strings.Join(rules, ", "))
	}
}
