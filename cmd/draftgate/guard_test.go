package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/draftgate/draftgate/domain/trial"
)

func TestTheGuardrailsPageHasACorpusThatLoads(t *testing.T) {
	page, err := os.ReadFile("../../docs/guardrails.md")
	example := regexp.MustCompile("(?s)```json\\s+(\\{\"text\":[^\\n]*\"spans\".*?)```").FindSubmatch(page)
	if example == nil {
		t.Fatalf("there is no corpus (%v)", err)
	}
	if _, err := trial.ParseCorpus(example[1]); err != nil {
		t.Error(err)
	}
}
