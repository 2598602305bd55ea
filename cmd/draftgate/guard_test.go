package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/domain/trial"
)

func TestTheGuardrailsPageHasWorkingExamples(t *testing.T) {
	page, err := os.ReadFile("../../docs/guardrails.md")
	if err != nil {
		t.Fatal(err)
	}
	for pattern, load := range map[string]func([]byte) error{
		"yaml\\s+(.*?)":          func(data []byte) error { _, err := config.Parse("example", data); return err },
		"json\\s+(\\{\"text.*?)": func(data []byte) error { _, err := trial.ParseCorpus(data); return err },
	} {
		examples := regexp.MustCompile("(?s)```"+pattern+"```").FindAllSubmatch(page, -1)
		if len(examples) == 0 {
			t.Errorf("no example fits %s", pattern)
		}
		for _, example := range examples {
			if err := load(example[1]); err != nil {
				t.Error(err)
			}
		}
	}
}
