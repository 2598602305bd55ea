// Command bench measures the real binary from outside: its CPU time for each delta,
// its commits a second, and its memory for each open generation.
//
// Each workload gets a fresh server on loopback, with synced commits and the default
// policy, and fails unless every text that comes back is right. CPU time and memory
// are the server process's alone; rates also depend on this program, which shares
// the machine.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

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
	if err := flags.Parse(args); err != nil {
		return err
	}
	chosen, err := choose(*only)
	switch {
	case err != nil:
		return err
	case flags.NArg() > 0:
		return errors.New("choose workloads with -run")
	case !(opts.scale > 0):
		return errors.New("-scale must be above 0")
	case *list:
		for _, w := range chosen {
			fmt.Fprintf(out, "%-26s %s\n", w.name, w.about)
		}
		return nil
	case opts.binary == "":
		if opts.binary, err = rig.Binary(); err != nil {
			return err
		}
	}
	for _, w := range chosen {
		if w.long && *only == "" {
			continue
		}
		if err := w.measure(opts, out); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func choose(pattern string) (chosen []workload, err error) {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	for _, w := range workloads {
		if matcher.MatchString(w.name) {
			chosen = append(chosen, w)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no workload matches %q; -list shows them", pattern)
	}
	return chosen, nil
}
