package generation_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

var (
	key  = domain.Key{Workspace: "w", ID: "g"}
	noon = time.Date(2030, 1, 1, 12, 0, 0, 1, time.FixedZone("", 3600))
	// The number would not survive a float.
	output = generation.Result{Text: "Paying <now>.\n", ToolCalls: []generation.ToolCall{
		{CallID: "c", Name: "pay", Arguments: []byte(`{"amount":12345678901234567890.10}`)},
	}}
)

// command reads "open SESSION", "attach", "commit STEP…" or "end STEP… PHASE".
func command(words []string) generation.Command {
	progress := generation.Progress{LastSeq: 3, Draft: output.Draft().Mark(), Provider: generation.Provider{Usage: []byte(`{"n":1}`)}}
	for _, phase := range words[1:] {
		// Stored before the open, as events that waited for it are.
		progress.Steps = append(progress.Steps, generation.Transition{State: generation.Phase(phase), At: noon.Add(-time.Second)})
	}
	switch last := words[len(words)-1]; words[0] {
	case "open":
		return generation.Open{At: noon, PolicyVersion: "v", Fields: event.Open{Session: last, Metadata: map[string]string{"hash": "x"}}}
	case "attach":
		return generation.Attach{At: noon}
	case "commit":
		return generation.Commit{At: noon.Add(time.Second), Progress: progress, Output: output}
	default:
		progress.Steps = progress.Steps[:len(progress.Steps)-1]
		fault := domain.Fault{Reason: "why", Detail: "because", Violations: []string{"/a"}}
		return generation.End{At: noon, Progress: progress, Ending: generation.Ending{Phase: generation.Phase(last), Fault: fault}}
	}
}

// history decides commands and keeps their records, as the engine does.
type history struct {
	state    generation.State
	entries  []ledger.Entry
	verifier ledger.Verifier
}

// do describes the outcome, after checking that the ledger alone gives the state.
func (h *history) do(t *testing.T, c generation.Command) string {
	t.Helper()
	r, err := generation.Decide(h.state, c)
	if err != nil {
		return "error: " + err.Error()
	} else if r == nil {
		return "nothing"
	}
	data, err := r.Seal(ledger.Salt{})
	if err != nil {
		t.Fatal(err)
	}
	r.Seq = uint64(len(h.entries) + 1)
	e := ledger.Entry{Seq: r.Seq, Data: data}
	h.state, h.entries = generation.Evolve(h.state, *r), append(h.entries, e)

	if h.verifier.Add(e); len(h.verifier.Problems) > 0 {
		t.Error(h.verifier.Problems)
	}
	if folded, err := generation.Fold(key, h.entries); err != nil || !reflect.DeepEqual(folded, h.state) {
		t.Errorf("the fold is\n%+v (%v), but Evolve gave\n%+v", folded, err, h.state)
	}
	if !slices.IsSortedFunc(h.state.History, func(a, b generation.Transition) int { return a.At.Compare(b.At) }) {
		t.Errorf("history runs backwards: %v", h.state.History)
	}
	if (h.state.Result != nil) != h.state.Phase().HasResult() {
		t.Errorf("%s has the result %v", h.state.Phase(), h.state.Result)
	}
	outcome := string(r.Type) + ":"
	for _, step := range r.Transitions {
		outcome += " " + string(step.State)
	}
	return outcome
}

func TestDecide(t *testing.T) {
	script, err := os.ReadFile("testdata/decide.txt")
	if err != nil {
		t.Fatal(err)
	}
	var h history
	var outcome string
	for i, line := range strings.Split(string(script), "\n") {
		switch words := strings.Fields(line); {
		case len(words) == 0:
		case words[0] == "#":
			h = history{state: generation.State{Key: key}}
		case words[0] == "given", words[0] == "when":
			outcome = h.do(t, command(words[1:]))
		default:
			// An error may go on with its cause.
			if want := strings.Join(words[1:], " "); outcome != want && !strings.HasPrefix(outcome, want+": ") {
				t.Errorf("decide.txt:%d: got %q, want %q", i+1, outcome, want)
			}
		}
	}
}

func TestACommittedRecordNeedsNoOtherLookup(t *testing.T) {
	h := history{state: generation.State{Key: key}}
	h.do(t, command([]string{"open", "s1"}))
	h.do(t, command([]string{"commit", "assembled"}))
	for _, want := range []string{
		`"type":"committed"`, `"generation":"g"`, `"version":1`, `"session":"s1"`, `"policy_version":"v"`,
		`"last_seq":3`, `"source":"model"`, `"arguments":{"amount":12345678901234567890.10}`,
		fmt.Sprintf(`"digest":"sha256:%x"`, sha256.Sum256([]byte(output.Text+"\xffpay\xff"+string(output.ToolCalls[0].Arguments)))),
	} {
		if !strings.Contains(string(h.entries[1].Data), want) {
			t.Errorf("%s lacks %s", h.entries[1].Data, want)
		}
	}
	d, ok := h.state.ResultDraft()
	if v := h.state.ViewWith(d).ForViewer(); !ok || v.Draft.Text != output.Text || v.NextSeq != 4 || v.Result != nil || v.Session != "" {
		t.Errorf("a viewer gets %+v", v)
	}
}

func TestFoldRefusesANewerFormat(t *testing.T) {
	if _, err := generation.Fold(key, []ledger.Entry{{Seq: 1, Data: []byte(`{"format":99}`)}}); !errors.Is(err, ledger.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}
