package simulator_test

import (
	"flag"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/draftgate/draftgate/scenarios/simulator"
)

var (
	seed  = flag.Uint64("seed", 0, "run only this seed, and show its trace")
	seeds = flag.Uint64("seeds", 0, "how many seeds to run (default 2000, or 200 under -short or -race)")
)

func play(t *testing.T, o simulator.Options) (r simulator.Report, found []simulator.Violation) {
	synctest.Test(t, func(*testing.T) { r = simulator.Run(o) })
	return r, simulator.Check(r.Evidence)
}

func mustHold(t *testing.T, o simulator.Options) simulator.Report {
	t.Helper()
	r, found := play(t, o)
	if len(found) > 0 {
		t.Fatalf("\n%s\n\nseed %d (CrashAt %d) shows %v", strings.Join(r.Trace, "\n"), o.Seed, o.CrashAt, found)
	}
	return r
}

func seedCount() uint64 {
	info, _ := debug.ReadBuildInfo()
	switch {
	case *seeds > 0:
		return *seeds
	case testing.Short() || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}):
		return 200
	}
	return 2000
}

func TestSeeds(t *testing.T) {
	if *seed > 0 {
		for range 20 { // its goroutines may wake in another order
			mustHold(t, simulator.Options{Seed: *seed})
		}
		t.Log("\n" + strings.Join(mustHold(t, simulator.Options{Seed: *seed}).Trace, "\n"))
		return
	}
	tally := map[string]int{}
	for seed := range seedCount() {
		for kind, n := range mustHold(t, simulator.Options{Seed: seed + 1}).Tally {
			tally[kind] += n
		}
	}
	t.Log(tally)
	// A simulator in which nothing happens finds nothing either.
	for kind := range strings.SplitSeq("EFFECT,two nodes that know nothing of each other,a cluster of two,lease cut off,policy tightened,projection lags,graceful stop,"+
		"crash before a write,crash after a write,crash before a call,crash during a call,crash after a call,"+
		"write fails,write's reply lost,write lands late,write slow,call never leaves,call loses its reply,call is slow,"+
		"status says pending,status says failed,notice fails,approve accepted,stale approve refused,deny accepted,"+
		"cancel accepted,retract accepted,compensate accepted,resolve failed accepted,resolve failed refused,"+
		"resolve succeeded accepted,stored expired,stored cancelled,stored unknown", ",") {
		if tally[kind] == 0 {
			t.Errorf("no seed has %q", kind)
		}
	}
}

func TestACrashAtEachStepInTurn(t *testing.T) {
	for seed := range seedCount()/500 + 1 {
		for step := 1; mustHold(t, simulator.Options{Seed: seed + 1, CrashAt: step}).Steps >= step; {
			step++
		}
	}
}
