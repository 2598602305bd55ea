package guard_test

import (
	"fmt"

	"github.com/draftgate/draftgate/domain/guard"
)

func ExampleGuard_Stream() {
	g, err := guard.Compile([]guard.Rule{{Preset: "pii_shield"}}, true)
	if err != nil {
		panic(err)
	}
	show := func(pieces []guard.Piece, err error) {
		var text []byte
		for _, p := range pieces {
			text = append(text, p.Text...)
		}
		fmt.Printf("%q %v\n", text, err)
	}
	s := g.Stream(guard.Options{Stage: guard.Output})
	for _, delta := range []string{"Write to mia@", "example.", "org today"} {
		show(s.Write(delta))
	}
	show(s.Close())
	// Output:
	// "Write to " <nil>
	// "" <nil>
	// "[EMAIL] " <nil>
	// "today" <nil>
}
