package main

import (
	"iter"
	"os"
	"text/tabwriter"
)

// columns prints the lines that fill writes, with their tabs aligned.
func (t *terminal) columns(fill func(*terminal)) {
	w := tabwriter.NewWriter(t.w, 0, 0, 2, ' ', 0)
	fill(&terminal{w: w})
	_ = w.Flush() // a closed pipe ends the process
}

// limited holds the flag of every command that lists.
type limited struct {
	Limit uint32 `help:"The most to list; 0 lists all." default:"100"`
}

// pageSize asks for one more than the limit, which tells whether there are more.
func (l limited) pageSize() int {
	if l.Limit == 0 {
		return 0
	}
	return int(l.Limit) + 1
}

// list prints as many of the items as the limit allows, and says if it has left some out.
func list[T any](l limited, items iter.Seq2[T, error], show func([]T) error) error {
	var found []T
	for item, err := range items {
		if err != nil {
			return err
		}
		if l.Limit > 0 && len(found) == int(l.Limit) {
			defer newTerminal(os.Stderr).linef("There are more than these %d; --limit 0 lists all.", len(found))
			break
		}
		found = append(found, item)
	}
	return show(found)
}
