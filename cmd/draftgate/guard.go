package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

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

func (t *terminal) skipped(rules []string) {
	if len(rules) > 0 {
		t.linef("%s %s", t.paint(yellow, "Not run, since they call out:"), strings.Join(rules, ", "))
	}
}

// excerpt quotes a stretch of a text, or the beginning of a long one.
func excerpt(text string, from, to int) string {
	const most = 48
	if from < 0 || from >= to || to > len(text) { // the offsets may come from a server
		return "-"
	}
	n := 0
	for at := range text[from:to] {
		if n++; n > most {
			return strconv.Quote(text[from:from+at]) + "…"
		}
	}
	return strconv.Quote(text[from:to])
}
