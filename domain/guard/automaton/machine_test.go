package automaton

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"sync"
	"testing"
)

// The pattern has thousands of states, and the cache room for a few dozen.
func TestSmallCacheChangesNothing(t *testing.T) {
	const expr = `a[ab]{12}c`
	prog, err := Compile(expr)
	if err != nil {
		t.Fatal(err)
	}
	m := New([]Pattern{{Prog: prog}})
	m.budget = 16 << 10

	var group sync.WaitGroup
	for seed := range uint64(4) {
		group.Go(func() {
			r, text := rand.New(rand.NewPCG(seed, 0)), make([]byte, 10_000)
			for i := range text {
				text[i] = "aaaaaaabbbbbbbc"[r.IntN(15)]
			}
			want := regexp.MustCompile(expr).FindAllIndex(text, -1)
			var got [][]int
			s := m.Scanner()
			for at, text := 0, append(text, Break); at < len(text); {
				at += s.Scan(text[at:], at)
				for _, h := range s.Hits {
					got = append(got, []int{h.Start, h.End})
				}
			}
			if len(want) == 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("seed %d: got %v, want %v", seed, got, want)
			}
		})
	}
	group.Wait()
	if len(m.states) > 100 {
		t.Errorf("the cache holds %d states", len(m.states))
	}
}
