package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/domain/action"
)

// block returns the first code block of a language in the page on actions.
func block(t *testing.T, language string) []byte {
	t.Helper()
	page, err := os.ReadFile("../../docs/actions.md")
	found := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(page)
	if found == nil {
		t.Fatalf("there is no %s block (%v)", language, err)
	}
	return found[1]
}

func TestThePageOnActionsDrawsTheMachine(t *testing.T) {
	if want := action.Machine.Diagram(); string(block(t, "mermaid")) != want {
		t.Errorf("the diagram in docs/actions.md should be:\n%s", want)
	}
}

func TestThePageOnActionsHasAConfigurationThatLoads(t *testing.T) {
	for _, name := range []string{"HOOK_SECRET", "BANK_SECRET"} {
		t.Setenv(name, "whsec_"+"ZG9jcy1vbmx5")
	}
	if _, err := config.Parse("actions.md", block(t, "yaml")); err != nil {
		t.Error(err)
	}
}
