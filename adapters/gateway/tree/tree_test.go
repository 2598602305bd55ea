package tree_test

import (
	"errors"
	"testing"

	"github.com/draftgate/draftgate/adapters/gateway/tree"
)

func TestOnlyWhatIsEditedChanges(t *testing.T) {
	const text = `{ "a": [ 1.50, "\u00e9" ], "b": {"c": "x", "d": 1e400}, "e": null }`
	root := tree.Must(text)
	root.Get("b", "c").SetText("x")
	root.Get("no", "such").SetText("y")
	if root.String() != text {
		t.Fatalf("unedited, it became %s", root)
	}
	clone := root.Clone()
	root.Get("b", "c").SetText("y\n")
	root.Put("f", "true")
	root.Delete("e")
	if want := `{"a":[ 1.50, "\u00e9" ],"b":{"c":"y\n","d":1e400},"f":true}`; root.String() != want || clone.String() != text {
		t.Fatalf("got %s and the clone %s", root, clone)
	}
}

func TestTheLastOfTwoFieldsCounts(t *testing.T) {
	if got := tree.Must(`[{"a":1,"b":2,"\u0061":3}]`).String(); got != `[{"b":2,"a":3}]` {
		t.Fatalf("got %s", got)
	}
}

func TestWhatIsNotJSON(t *testing.T) {
	for _, text := range []string{"", "{", `{"a"}`, `{"a":1,}`, "[1 2]", "{} {}", "[}", `{1:2}`, "nul"} {
		if _, err := tree.Parse([]byte(text)); !errors.Is(err, tree.ErrNotJSON) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
