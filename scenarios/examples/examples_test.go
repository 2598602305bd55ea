package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/examples/sandbox"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// The chat's test is in scenarios/browser.

func open(t *testing.T, name string) *sandbox.Sandbox {
	t.Helper()
	t.Parallel()
	return sandbox.Test(t, name, examples[name].needs...)
}

// buildTime is what a script may take, since it first builds its programs.
const buildTime = 8 * rig.Patience

// start runs a command in the sandbox. Its wait returns all that it has printed.
func start(t *testing.T, s *sandbox.Sandbox, command ...string) (wait func() string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), buildTime)
	t.Cleanup(cancel)
	out, err := os.Create(filepath.Join(s.Dir, "printed"))
	rig.Check(t, err)
	defer out.Close()
	cmd := s.Command(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = out, out
	rig.Check(t, cmd.Start())
	return func() string {
		t.Helper()
		if err := cmd.Wait(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, printed(t, s))
		}
		return printed(t, s)
	}
}

// printed is the output so far of the latest command.
func printed(t *testing.T, s *sandbox.Sandbox) string {
	t.Helper()
	out, err := os.ReadFile(filepath.Join(s.Dir, "printed"))
	rig.Check(t, err)
	return string(out)
}

func prints(t *testing.T, out string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(out) {
			t.Fatalf("want %s in:\n%s", pattern, out)
		}
	}
}

func TestAgentsOnTheJavaScriptSDKs(t *testing.T) {
	s := open(t, "sdks")
	prints(t, start(t, s, "node", "--test-reporter=tap", "agents.test.js")(), `# pass 32\n`)
	prints(t, start(t, s, examples["sdks"].command...)(), `gemini +Let me look that up. \[the tool runs with {"order":"17"}\] It has shipped`)
}

func TestTheExtractorResendsWhatARestartHasLost(t *testing.T) {
	s := open(t, "extractor")
	release := s.Model.Hold()
	wait := start(t, s, examples["extractor"].command...)
	var err error
	for range buildTime / rig.Patience {
		if err = rig.Eventually(func() error {
			if !s.Must(t, "GET", "/v1/generations?state=buffered", "").Get("generations.0").Exists() {
				return errors.New("no delta has come")
			}
			return nil
		}); err == nil {
			break
		}
	}
	rig.Check(t, err)

	// The second half of the first answer is published to a server that is not there.
	rig.Check(t, s.Stop())
	release()
	rig.Check(t, rig.Eventually(func() error {
		if !strings.Contains(printed(t, s), "waiting for draftgate") {
			return errors.New("the extractor has not come to its end")
		}
		return nil
	}))
	rig.Check(t, s.Start())
	prints(t, wait(), `resending from [1-9]`, `torn.txt: failed \(schema_violation\) \["/cents"\]`, regexp.QuoteMeta(`The index holds:
{"invoice":"A-17","supplier":"Alder Print","cents":125000}
{"invoice":"F-204","supplier":"Fern Supplies","cents":8040}
`)+"$")
	if asked := len(s.Model.Asked()); asked != 3 {
		t.Errorf("three documents took %d requests", asked)
	}
}

func TestAnOperatorsDay(t *testing.T) {
	s := open(t, "operator")
	rig.Check(t, s.Proxy())
	out := start(t, s, examples["operator"].command...)()
	prints(t, out, `web-1 .* is revoked`, `before: Your card is 4111`, `after:  Your card is \[CREDIT_CARD\]`, `Restored the ledger`,
		`(?s)What was u7 shown.*│ Your card is \[CREDIT_CARD\].*Who approved the payment\?\nMia, with the key finance`,
		`the content of 2 generations is gone`, `verified`,
		fmt.Sprintf(`had %d answers, and lost none`, len(s.Model.Asked())-2))

	keys := slices.CompactFunc(s.Model.Asked(), func(a, b sandbox.Request) bool { return a.Authorization == b.Authorization })
	if len(keys) != 2 || keys[1].Authorization != "Bearer the-providers-second-key" {
		t.Errorf("the provider should see one key and then the second: %v", keys)
	}
	export := s.Must(t, "GET", "/v1/audit/export", "").Body
	if booked := s.Bank.Booked(bank.Transfers); len(booked) != 1 || strings.Contains(export, `"u7"`) || strings.Contains(export, "order 4711") {
		t.Errorf("want one refund, and nothing of u7 in the ledger: %v\n%s", booked, export)
	}
}
