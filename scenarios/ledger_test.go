package scenarios_test

import (
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/scenarios/rig"
)

type decision struct {
	state, text string
}

// readLedger verifies the whole ledger, and returns each generation's only decision.
func readLedger(t *testing.T, s *rig.Server) map[string]decision {
	t.Helper()
	export := s.Must(t, "GET", "/v1/ledger", "")
	decisions := map[string]decision{}
	var verifier ledger.Verifier
	for line := range strings.Lines(export.Body) {
		entry := must(ledger.ParseLine([]byte(line)))(t)
		verifier.Add(entry)
		record := gjson.ParseBytes(entry.Data)
		for _, state := range record.Get("transitions.#.state").Array() {
			if id := record.Get("generation").Str; rig.Decided(state.Str) {
				if first, twice := decisions[id]; twice {
					t.Errorf("%s was decided twice: %s, then %s", id, first.state, state)
				}
				decisions[id] = decision{state.Str, record.Get("result.text").Str}
			}
		}
	}
	verifier.Reach(must(strconv.ParseUint(export.Header.Get("Draftgate-Last-Seq"), 10, 64))(t))
	if len(verifier.Problems) > 0 {
		t.Errorf("the ledger does not verify: %v", verifier.Problems)
	}
	return decisions
}

// checkFeed demands that the committed feed has each commit of the ledger, once.
func checkFeed(t *testing.T, s *rig.Server, decisions map[string]decision) {
	t.Helper()
	due := maps.Clone(decisions)
	maps.DeleteFunc(due, func(_ string, d decision) bool { return d.state != "committed" })
	for after, more := "", true; more; {
		page := s.Must(t, "GET", "/v1/committed?after="+after, "")
		after, more = page.Get("next").Str, page.Get("records.0").Exists()
		for _, record := range page.Get("records").Array() {
			id := record.Get("generation").Str
			if due[id] != (decision{"committed", record.Get("result.text").Str}) {
				t.Errorf("the feed has a record that the ledger has not, or has it twice: %s", record)
			}
			delete(due, id)
		}
	}
	if len(due) > 0 {
		t.Errorf("the feed lacks %v", due)
	}
}
