package recovery_test

import (
	"archive/zip"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/adapters/datadir"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

var regenerate = flag.Bool("regenerate", false, "write the data folder of this format version anew; never do that for a released one")

// Every later release must open these folders. Nothing in them ages.
const (
	fixtures     = "testdata/format-*.zip"
	keepDrafts   = "retention: {drafts: 0}\n"
	fixtureRules = `policies:
  default:
    log_raw_matches: true
    guardrails: [{name: ticket, type: regex, pattern: 'TKT-\d+', action: mask, mask_with: "[TICKET]", stage: both}]
    tools:
      transfers: {approval: "args.amount > 100", run: {url: "%[1]s/transfers", compensate_url: "%[1]s/refunds", secret_env: BANK_SECRET}}
`
)

var everyType = []ledger.Type{
	ledger.Opened, ledger.Attached, ledger.Matched, ledger.Screened, ledger.Committed, ledger.Ended, ledger.Retracted,
	ledger.Action, ledger.Slated, ledger.Erased, ledger.Swept, ledger.Restored, ledger.Catalog, ledger.Policy,
}

func TestTheFolderOfEveryFormatOpens(t *testing.T) {
	current := strings.Replace(fixtures, "*", fmt.Sprint(ledger.Format), 1)
	if *regenerate {
		writeFixture(t, current)
	}
	t.Parallel()
	archives, _ := filepath.Glob(fixtures) // the pattern is valid
	if !slices.Contains(archives, current) {
		t.Fatalf("there is no %s; make it with -regenerate", current)
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			s := (&world{T: t, yaml: keepDrafts}).stopped()
			files, err := zip.OpenReader(archive)
			rig.Check(t, err)
			defer files.Close()
			rig.Check(t, os.CopyFS(s.Data, files))
			rig.Check(t, s.Start())
			checkFixture(t, s)

			rig.Check(t, s.Stop())
			succeeds(t, nil, "rebuild", "--data", s.Data)
			rig.Check(t, s.Start())
			checkFixture(t, s)
			s.Must(t, "POST", generation("edited")+"/versions", `{"base":2,"text":"Third."}`)
			succeeds(t, s, "audit", "verify")
		})
	}
}

func checkFixture(t *testing.T, s *rig.Server) {
	var types []ledger.Type
	for _, e := range records(t, s) {
		types = append(types, ledger.TypeOf(e.Data))
	}
	for _, kind := range everyType {
		if !slices.Contains(types, kind) {
			t.Errorf("the ledger has no %s record", kind)
		}
	}
	want(t, s, generation("masked"), "state=committed", "result.text=See [TICKET].", "session=s1")
	want(t, s, "/v1/matches", "matches.#=2", "matches.1.rule=ticket")
	want(t, s, generation("streamed"), "result.text=Streamed")
	want(t, s, generation("cancelled"), "state=cancelled", "draft.text=Half an ")
	want(t, s, generation("edited")+"/history", `versions.#.type=["committed","committed","retracted"]`)
	want(t, s, generation("erased"), "state=executed", "result.tool_calls.0.arguments=")
	for id, state := range map[string]string{"paid": "succeeded", "undone": "compensated", "denied": "denied", "doubted": "unknown", "erased": "succeeded"} {
		want(t, s, "/v1/actions/"+want(t, s, generation(id)).Get("actions.0.id").Str, "state="+state)
	}
	want(t, s, "/v1/keys", `keys.#(name%"indexer").roles.0=consumer`)
	want(t, s, "/v1/policies/saved", "name=saved")
	want(t, s, "/v1/committed", `records.#.generation=["masked","doubted","streamed","edited","edited","edited","paid","undone","denied","erased","forgotten"]`)
	succeeds(t, s, "audit", "verify")
	succeeds(t, s, "audit", "replay", "undone")
}

// writeFixture names the bank's secret by a variable, since a policy is stored with its paths.
func writeFixture(t *testing.T, archive string) {
	w, provider := &world{T: t, bank: bank.New()}, mock.Start()
	defer provider.Close()
	tools := httptest.NewServer(w.bank)
	defer tools.Close()
	rig.Check(t, os.Setenv("BANK_SECRET", w.bank.Secret)) //nolint:usetesting // the test goes on in parallel
	upstreams, err := mock.Config(t.TempDir(), provider)
	rig.Check(t, err)
	w.yaml = keepDrafts + upstreams + fmt.Sprintf(fixtureRules, tools.URL)

	first, s := rig.Node(t, w.yaml), w.stopped()
	send(t, first, "masked", rig.Answer(`{"session":"s1"}`, "See TKT-", "42.")...)
	order(t, first, "doubted", "transfers", 500)
	succeeds(t, nil, "restore", backUp(t, first), "--data", s.Data)
	rig.Check(t, s.Start())

	s.Must(t, "POST", "/v1/keys", `{"name":"indexer","roles":["consumer"]}`)
	s.Must(t, "PUT", "/v1/policies/saved", `{"yaml":"guardrails: [{preset: pii_shield}]"}`)
	provider.Add(mock.Response{Body: `{"data":[],"usage":{"total_tokens":1}}`})
	s.Must(t, "POST", "/v1/embeddings", `{"model":"m","input":["TKT-7"]}`)
	s.Must(t, "POST", "/v1/generations", `{"id":"streamed"}`)
	s.Must(t, "POST", generation("streamed")+"/stream?dialect=openai-chat", rig.ChatDelta("Streamed")+rig.ChatEnd)
	send(t, s, "cancelled", rig.Open("{}"), rig.Delta(1, "Half an "))
	s.Must(t, "POST", generation("cancelled")+"/cancel", "")
	send(t, s, "edited", rig.Answer("{}", "First.")...)
	s.Must(t, "POST", generation("edited")+"/versions", `{"base":1,"text":"Second."}`)
	s.Must(t, "POST", generation("edited")+"/retract", `{"version":2,"reason":"wrong"}`)
	approve(t, s, order(t, s, "paid", "transfers", 500))
	undone := order(t, s, "undone", "transfers", 1)
	want(t, s, undone, "state=succeeded")
	s.Must(t, "POST", undone+"/compensate", "")
	want(t, s, undone, "state=compensated")
	s.Must(t, "POST", order(t, s, "denied", "transfers", 500)+"/deny", "")
	want(t, s, order(t, s, "erased", "transfers", 2), "state=succeeded")
	s.Must(t, "POST", generation("erased")+"/erase", "")
	send(t, s, "forgotten", rig.Open(`{"principal":"ann"}`))
	s.Must(t, "POST", "/v1/erasures", `{"principal":"ann"}`)
	rig.Check(t, s.Stop())

	if files, err := s.Search(filepath.Dir(t.TempDir())); len(files) > 0 || err != nil {
		t.Fatalf("a path of this machine is in %v (%v)", files, err)
	}
	for _, secret := range []string{datadir.AdminToken, datadir.ViewSecret, "thinking.secret"} {
		rig.Check(t, os.Remove(filepath.Join(s.Data, secret)))
	}
	file, err := os.Create(archive)
	rig.Check(t, err)
	files := zip.NewWriter(file)
	rig.Check(t, files.AddFS(os.DirFS(s.Data)))
	rig.Check(t, files.Close())
	rig.Check(t, file.Close())
}
