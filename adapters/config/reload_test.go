package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReloadTakesNoUnfinishedFile(t *testing.T) {
	const half, whole = "policies:\n  default:\n", "policies:\n  default:\n    guardrails: [{preset: pii_shield}]\n"
	var endless []string
	for i := range maxReadings + 1 {
		endless = append(endless, whole+strings.Repeat("#", i))
	}
	for name, c := range map[string]struct {
		before string
		// writes are what the file holds at one reading after another.
		writes        []string
		want, refusal string
	}{
		"caught while it is written": {before: whole, writes: []string{"", half, whole}, want: whole},
		"shortened":                  {before: whole, writes: []string{half}, want: half},
		"back to the defaults":       {before: whole, writes: []string{"{}"}},
		"empty from the start":       {writes: []string{"\n"}},
		"emptied":                    {before: whole, writes: []string{""}, refusal: "has become empty"},
		"only its heading is there":  {before: whole, writes: []string{"# Ours\n---\n"}, refusal: "has become empty"},
		"never finished":             {before: whole, writes: endless, refusal: "still being written"},
	} {
		t.Run(name, func(t *testing.T) {
			running := mustParse(t, c.before)
			running.File = filepath.Join(t.TempDir(), "f.yaml")
			write := func() {
				if len(c.writes) == 0 {
					return
				}
				if err := os.WriteFile(running.File, []byte(c.writes[0]), 0o600); err != nil {
					t.Fatal(err)
				}
				c.writes = c.writes[1:]
			}
			write()
			next, err := running.reload(write)
			if c.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("want %q, got %v", c.refusal, err)
				}
			} else if err != nil || next.File != running.File || summary(next) != summary(mustParse(t, c.want)) {
				t.Errorf("got %s, %v", summary(next), err)
			}
		})
	}
}
