package audit_test

import (
	"strings"
	"testing"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/audit"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

func draftOf(text string) (d draft.Draft) {
	d.AddText(event.DefaultItem, event.Text, []byte(text))
	return d
}

// chain returns the sealed records of a generation g that released the draft
// "hello" and committed result. Each record first passes through forge.
func chain(t *testing.T, result string, forge func(*generation.Record)) (entries []ledger.Entry) {
	state := generation.State{Key: domain.Key{Workspace: "w", ID: "g"}}
	progress := generation.Progress{Steps: []generation.Transition{{State: generation.Assembled}}, Draft: draftOf("hello").Mark()}
	for i, command := range []generation.Command{generation.Open{}, generation.Commit{Progress: progress, Output: generation.Result{Text: result}}} {
		record, err := generation.Decide(state, command)
		if err != nil {
			t.Fatal(err)
		}
		forge(record)
		data, err := record.Seal(ledger.Salt{})
		if err != nil {
			t.Fatal(err)
		}
		state, entries = generation.Evolve(state, *record), append(entries, ledger.Entry{Seq: uint64(i + 1), Data: data})
	}
	return entries
}

func honest(*generation.Record) {}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		result, released string
		mark             audit.Finding
		differs          bool
		problems         int
	}{
		{"hello", "hello", audit.Matches, false, 0},
		{"other", "hello", audit.Matches, true, 0},
		{"hello", "", audit.NotKept, false, 0},
		{"hello", "jello", audit.Altered, false, 1},
	} {
		r := audit.Refold("g", chain(t, c.result, honest))
		r.Compare(draftOf(c.released))
		if r.Mark != c.mark || *r.Differs != c.differs || len(r.Problems) != c.problems {
			t.Errorf("%+v: got %s, %t, %v", c, r.Mark, *r.Differs, r.Problems)
		}
	}
}

func TestRefoldFindsWhatSealsCannot(t *testing.T) {
	unvalidated := func(r *generation.Record) { r.Transitions = r.Transitions[len(r.Transitions)-1:] }
	for want, r := range map[string]audit.Replay{
		"cannot go from received to committed": audit.Refold("g", chain(t, "hello", unvalidated)),
		"not those of generation h":            audit.Refold("h", chain(t, "hello", honest)),
		"number 1 is due":                      audit.Refold("g", chain(t, "hello", honest)[1:]),
		"does not begin at received":           audit.Refold("g", nil),
	} {
		if len(r.Problems) != 1 || !strings.Contains(r.Problems[0].What, want) {
			t.Errorf("want %q, got %v", want, r.Problems)
		}
	}
}
