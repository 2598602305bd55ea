package guard_test

import (
	"testing"

	"github.com/draftgate/draftgate/domain/guard"
)

func TestMaxCharsCountsTheTextsBefore(t *testing.T) {
	for _, c := range []struct {
		action  guard.Action
		before  int
		want    string
		matches int
	}{
		{guard.Mask, 6, "äbcd", 0},
		{guard.Mask, 8, "äb", 1},
		{guard.Mask, 15, "", 1},
		{guard.Block, 7, "äbc", 1},
		{guard.Flag, 10, "äbcd", 1},
		{guard.Flag, 11, "äbcd", 0},
	} {
		g, err := guard.Compile([]guard.Rule{{Type: guard.TypeMaxChars, MaxChars: 10, Action: c.action}}, false)
		if err != nil {
			t.Fatal(err)
		}
		got, err := g.Check("äbcd", guard.Options{Stage: guard.Input, Before: c.before})
		if err != nil || got.Text != c.want || len(got.Matches) != c.matches {
			t.Errorf("%s after %d: got %+v, %v; want %q and %d matches", c.action, c.before, got, err, c.want, c.matches)
		}
	}
}
