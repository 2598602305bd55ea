package httpio_test

import (
	"testing"
	"time"

	"github.com/draftgate/draftgate/adapters/httpio"
)

func TestTheLagIsMeasuredAgainAndAgain(t *testing.T) {
	lag, err := httpio.WatchLag(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// A probe that stayed under way would only ever grow.
	var last time.Duration
	for falls, began := 0, time.Now(); falls < 2; time.Sleep(5 * time.Millisecond) {
		now := lag()
		if now < 0 || time.Since(began) > time.Minute {
			t.Fatalf("the lag is %v, and has fallen %d times", now, falls)
		} else if now < last {
			falls++
		}
		last = now
	}
}
