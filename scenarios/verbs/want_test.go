package verbs

import "testing"

func TestConditions(t *testing.T) {
	const doc = `{"state":"committed","empty":"","n":1.50,"list":[{"id":"a=b"}]}`
	for condition, holds := range map[string]bool{
		"state=committed": true, "state=commit": false, "state~^commit": true, "state~^mit": false,
		"empty=": true, "absent=": false, "absent~.*": false, "n=1.50": true, "n=1.5": false,
		"list.0.id=a=b": true, `list.#.id=["a=b"]`: true,
		"state": true, "absent": false, "!absent": true, "!state": false, "!state=failed": true, "!state~mit": false,
	} {
		if err := Holds(doc, []string{condition}); (err == nil) != holds {
			t.Errorf("%s: got %v, want that it holds: %t", condition, err, holds)
		}
	}
	if Holds("", []string{"!result"}) == nil {
		t.Error("a condition holds of no document at all")
	}
}
