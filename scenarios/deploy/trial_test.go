//go:build linux

package deploy_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// These tests say exactly what happens when nothing goes wrong but what they do. On a
// machine that stalls, leases run out and servers hold elections of their own accord,
// and other outcomes are right, which the chaos runs judge.

const maxTrials = 5

// calmly runs a test in parallel with the others. A failure counts, unless there is
// evidence of a disturbance: then the test is run again from its start.
func calmly(t *testing.T, test func(*trial)) {
	t.Parallel()
	for n := 1; ; n++ {
		x := &trial{TB: t}
		stalled := watchMachine(t.TempDir())
		x.Run("", test)
		why := cmp.Or(x.disturbance(), stalled())
		for _, undo := range slices.Backward(x.cleanups) {
			x.Run("cleanup", func(*trial) { undo() })
		}
		report := strings.Join(x.lines, "\n")
		switch {
		case !x.failed:
			return
		case why == "" || n == maxTrials:
			t.Fatalf("trial %d:\n%s", n, report)
		}
		t.Logf("trial %d is void, since %s:\n%s", n, why, report)
	}
}

// trial is a testing.TB that keeps its failures to itself. Only its own goroutine uses it.
type trial struct {
	testing.TB
	// logs are those of its nodes and servers.
	logs []func() string

	step     string
	failed   bool
	lines    []string
	cleanups []func()
}

// Run runs a step, which a Fatal ends.
func (x *trial) Run(name string, step func(*trial)) {
	outer := x.step
	x.step += name + " "
	var running sync.WaitGroup
	running.Go(func() { step(x) })
	running.Wait()
	x.step = outer
}

func (x *trial) Cleanup(undo func())               { x.cleanups = append(x.cleanups, undo) }
func (x *trial) Failed() bool                      { return x.failed }
func (x *trial) Error(args ...any)                 { x.Errorf("%s", fmt.Sprint(args...)) }
func (x *trial) Fatal(args ...any)                 { x.Fatalf("%s", fmt.Sprint(args...)) }
func (x *trial) Fatalf(format string, args ...any) { x.Errorf(format, args...); runtime.Goexit() }

func (x *trial) Logf(format string, args ...any) {
	x.lines = append(x.lines, fmt.Sprintf(format, args...))
}

func (x *trial) Errorf(format string, args ...any) {
	var places []string
	for depth := 1; ; depth++ {
		_, file, line, ok := runtime.Caller(depth)
		if !ok {
			break
		} else if strings.HasSuffix(file, "_test.go") && !strings.HasSuffix(file, "trial_test.go") {
			places = append(places, fmt.Sprint(filepath.Base(file), ":", line))
		}
	}
	x.failed = true
	x.Logf("%v%s%s", places, x.step, fmt.Sprintf(format, args...))
}

var (
	lapse    = regexp.MustCompile(`lease was not renewed in time|lost the connection to NATS`)
	election = regexp.MustCompile(`new stream leader for '.*'|Self is new JetStream cluster metadata leader`)
)

func (x *trial) disturbance() string {
	var all string
	for _, log := range x.logs {
		all += log()
	}
	elected := map[string]bool{}
	for _, leader := range election.FindAllString(all, -1) {
		if elected[leader] {
			return "there was a second election: " + leader
		}
		elected[leader] = true
	}
	if line := lapse.FindString(all); line != "" {
		return "a node says: " + line
	}
	return ""
}

// watchMachine times small synced writes until it is asked for the result. A request
// takes several, and waits a second for them.
func watchMachine(dir string) (stalled func() string) {
	const pause, slow = 100 * time.Millisecond, 250 * time.Millisecond
	stop, longest := make(chan struct{}), time.Duration(0)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			began := time.Now()
			select {
			case <-time.After(pause):
			case <-stop:
				return
			}
			if file, err := os.Create(filepath.Join(dir, "probe")); err == nil {
				_ = errors.Join(file.Sync(), file.Close()) // only the time counts
			}
			longest = max(longest, time.Since(began)-pause)
		}
	})
	return func() string {
		close(stop)
		if running.Wait(); longest > slow {
			return fmt.Sprint("the machine stalled for ", longest)
		}
		return ""
	}
}
