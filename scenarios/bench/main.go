// Command bench measures the real binary from outside: its CPU time for each delta,
// its commits a second, and its memory for each open generation.
//
// Each workload gets a fresh server on loopback, with synced commits and the default
// policy, and fails unless every text that comes back is right. CPU time and memory
// are the server process's alone; rates also depend on this program, which shares
// the machine.
//
// With -compare it measures draftgate beside its peers instead, prints each result
// against its target, and draws the chart of the docs.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/draftgate/draftgate/scenarios/corpus"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// workload is one measurement. A file adds its own with register, from init.
type workload struct {
	name, about string
	run         func(*bench) error
	// long leaves it out unless -run asks for it.
	long bool
}

var workloads []workload

func register(name, about string, run func(*bench) error) {
	workloads = append(workloads, workload{name, about, run, false})
}

func registerLong(name, about string, run func(*bench) error) {
	workloads = append(workloads, workload{name, about + " (only with -run)", run, true})
}

func main() {
	err := run(os.Args[1:], os.Stdout)
	rig.RemoveBinary()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	var opts options
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	only := flags.String("run", "", "run only the workloads whose name matches this `regexp`")
	list := flags.Bool("list", false, "describe the workloads, and run none")
	flags.Float64Var(&opts.scale, "scale", 1, "multiply the amount of work by this")
	flags.DurationVar(&opts.duration, "duration", 30*time.Minute, "keep the soak up for this long, times the scale")
	flags.StringVar(&opts.binary, "binary", "", "measure this draftgate `file`, instead of building one")
	flags.StringVar(&opts.dir, "dir", "", "keep the data under this `folder`, which should be on a real disk (default: the temporary one)")
	flags.StringVar(&opts.keep, "keep", "", "keep the generations that restart stores in this `folder`, and use them again")
	var beside comparison
	compare := flags.Bool("compare", false, "measure draftgate beside its peers, which are installed with npm")
	flags.StringVar(&beside.relaybench, "relaybench", corpus.Path("relaybench"), "with -compare: the `folder` with the source of the gateways' load tool")
	flags.StringVar(&beside.chart, "chart", "", "with -compare: draw the chart to this `file` (default: docs/images/speed.svg, after a whole run at scale 1)")
	if err := flags.Parse(args); err != nil {
		return err
	}
	offered := workloads
	if *compare {
		offered = nil
		for _, c := range contests {
			offered = append(offered, workload{name: c.name, about: c.about})
		}
	}
	chosen, err := choose(offered, *only)
	switch {
	case err != nil:
		return err
	case flags.NArg() > 0:
		return errors.New("choose workloads with -run")
	case !(opts.scale > 0):
		return errors.New("-scale must be above 0")
	case *list:
		for _, w := range chosen {
			fmt.Fprintf(out, "%-46s %s\n", w.name, w.about)
		}
		return nil
	case opts.binary == "":
		if opts.binary, err = rig.Binary(); err != nil {
			return err
		}
	}
	if *compare {
		if beside.chart == "" && *only == "" && opts.scale == 1 {
			beside.chart = filepath.Join(corpus.Checkout(), "docs", "images", "speed.svg")
		}
		return beside.run(opts, slices.DeleteFunc(slices.Clone(contests), func(c contest) bool {
			return !slices.ContainsFunc(chosen, func(w workload) bool { return w.name == c.name })
		}), out, os.Stderr)
	}
	for _, w := range chosen {
		if w.long && *only == "" {
			continue
		}
		if _, err := w.measure(opts, out); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func choose(offered []workload, pattern string) (chosen []workload, err error) {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	for _, w := range offered {
		if matcher.MatchString(w.name) {
			chosen = append(chosen, w)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no workload matches %q; -list shows them", pattern)
	}
	return chosen, nil
}
