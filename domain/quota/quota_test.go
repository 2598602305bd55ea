package quota_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain/quota"
)

var epoch = time.Unix(1_800_000_000, 0)

func TestReserveAndSettle(t *testing.T) {
	m := quota.New(100, time.Hour)
	check := func(at time.Duration, need, extra, want int64) {
		t.Helper()
		if taken, wait := m.Reserve(epoch.Add(at), need, extra); taken != want || (wait == 0) != (want > 0) {
			t.Fatalf("at %v, %d+%d took %d and waits %v; want %d", at, need, extra, taken, wait, want)
		}
	}
	check(0, 10, 1000, 100)
	check(time.Minute, 1, 0, 0)
	m.Add(epoch, 30-100)
	check(time.Minute, 70, 0, 70)
	check(2*time.Hour, 101, 0, 0)
	m.Add(epoch, -30) // too late to matter
	check(2*time.Hour, 1, 1000, 100)
}

// No stretch of the window's length holds more than the limit, and the wait is
// neither too short nor longer than need be.
func TestAgainstAListOfCharges(t *testing.T) {
	const limit, per = 1000, time.Minute
	random, m, now := rand.New(rand.NewPCG(1, 2)), quota.New(limit, per), epoch
	charges := map[time.Time]int64{}
	spent := func(within time.Duration) (sum int64) {
		for at, tokens := range charges {
			if now.Sub(at) < within {
				sum += tokens
			}
		}
		return sum
	}
	for range 1000 {
		now = now.Add(time.Duration(random.Int64N(int64(per / 10))))
		need := 1 + random.Int64N(limit/2)
		if _, wait := m.Reserve(now, need, 0); wait > 0 {
			if spent(per+per/100)+need <= limit {
				t.Fatal("refused what fits")
			}
			if taken, _ := m.Reserve(now.Add(wait-1), need, 0); taken > 0 {
				t.Fatal("the wait is too long")
			}
			now = now.Add(wait)
			if taken, _ := m.Reserve(now, need, 0); taken != need {
				t.Fatal("the wait is too short")
			}
		}
		if charges[now] += need; spent(per) > limit {
			t.Fatalf("%d tokens in one window", spent(per))
		}
	}
}
