package main

import (
	"io"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A tiny run shows that each workload works and verifies. It judges no speed.
func TestEveryWorkloadRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("measuring another process needs Linux")
	}
	for _, w := range workloads {
		if strings.HasPrefix(w.name, "wide/") {
			continue
		}
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			rig.Check(t, run([]string{"-scale", "0.005", "-dir", t.TempDir(), "-run", "^" + regexp.QuoteMeta(w.name) + "$"}, &out))
			if !regexp.MustCompile(`^\S+ +[1-9]\d*\.\d \S.*\n$`).MatchString(out.String()) {
				t.Errorf("want one line that begins with a figure, got %q", out.String())
			}
		})
	}
}

// The wide workloads are many, so here they share a server.
func TestEveryWideWorkloadRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("measuring another process needs Linux")
	}
	binary, err := rig.Binary()
	rig.Check(t, err)
	_, err = workload{run: func(b *bench) error {
		return b.goWide(func(w *wide) error {
			for _, l := range lines {
				if cost, err := l.cost(w, 3, 1); err != nil || cost <= 0 {
					t.Errorf("%s: cost %v, error %v", l.name, cost, err)
				}
			}
			return nil
		})
	}}.measure(options{scale: 0.01, binary: binary, dir: t.TempDir()}, io.Discard)
	rig.Check(t, err)
}

func TestMistakenFlagsAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"-run nothing": "no workload matches", "-scale 0": "-scale", "memory": "-run", "-run memory -binary ./absent": "absent",
	} {
		if err := run(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", args, err, want)
		}
	}
}
