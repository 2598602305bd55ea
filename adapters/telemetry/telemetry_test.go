package telemetry_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftgate/draftgate/adapters/telemetry"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
)

// private stands wherever a user or a model may have written something.
const private = "PRIVATE"

const (
	traceID, callerSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	traceparent         = "00-" + traceID + "-" + callerSpan + "-01"
)

type node struct {
	*telemetry.Telemetry
	metrics http.Handler
	log     *bytes.Buffer
}

// start takes OTEL_* variables as names and values, and clears any others.
func start(t *testing.T, env ...string) node {
	t.Helper()
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for i := 0; i < len(env); i += 2 {
		t.Setenv(env[i], env[i+1])
	}
	log := &bytes.Buffer{}
	observer, err := telemetry.New(t.Context(), slog.New(slog.NewTextHandler(log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	return node{observer, observer.Handler(func() engine.Stats { return engine.Stats{Open: 1, Duplicates: 2, Late: 3} }), log}
}

func (n node) scrape() string {
	w := httptest.NewRecorder()
	n.metrics.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return w.Body.String()
}

func ago(seconds int) time.Time { return time.Now().Add(-time.Duration(seconds) * time.Second) }

func commit() generation.State {
	result := &generation.Result{Text: private}
	return generation.State{
		Key:  domain.Key{Workspace: "default", ID: "g1"},
		Open: event.Open{Policy: "payments", Session: private, Principal: private, Operation: private, Metadata: map[string]string{private: private}, Traceparent: traceparent},
		History: []generation.Transition{
			{State: generation.Received, At: ago(15)}, {State: generation.Buffered, At: ago(14)}, {State: generation.Assembled, At: ago(7)},
			{State: generation.Validated, At: ago(4), Checks: []generation.Check{{Stage: guard.Output, Outcome: generation.FailedOpen}}},
			{State: generation.Committed, At: ago(4)},
		},
		Matches: []generation.Match{{Stage: guard.Output, Action: guard.Mask, Text: private}},
		Result:  result, Original: result, Draft: result.Draft().Mark(),
	}
}

func incomplete(reason domain.Reason) generation.State {
	s := commit()
	s.Result, s.Original, s.Matches = nil, nil, nil
	s.History = append(s.History[:2], generation.Transition{State: generation.Incomplete, At: ago(0), Reason: reason, Detail: private})
	return s
}

// pay is approved after 60 seconds. Its call is cancelled too late, has no answer
// after 10 seconds, and turns out to have succeeded.
func pay(n node) {
	a := action.Action{ID: "act_1", Workspace: "default", Result: []byte(`"` + private + `"`), Call: action.Call{
		Generation: "g1", Tool: "transfer", Arguments: []byte(`"` + private + `"`), Description: private, Traceparent: traceparent,
	}}
	for _, step := range []action.Step{
		{State: action.AwaitingApproval, At: ago(90)}, {State: action.Ready, At: ago(30)}, {State: action.Dispatched, At: ago(30)},
		{State: action.Dispatched, At: ago(25)}, {State: action.Unknown, At: ago(20)}, {State: action.Succeeded, At: ago(0)},
	} {
		step.Detail, step.By = private, generation.By{Actor: private, Note: private}
		moved := a.State != step.State
		if a.State, a.History = step.State, append(a.History, step); moved {
			n.Acted(a)
		}
	}
}

func TestMetrics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := start(t)
		other := commit()
		other.Draft.Digest = "sha256:other"
		for _, s := range []generation.State{commit(), other, incomplete(domain.Length), incomplete(private), incomplete(domain.Idle)} {
			n.Decided(s)
		}
		pay(n)
		n.CaughtUp()
		scraped := n.scrape()
		for _, want := range []string{
			"first_fragment_seconds_sum 5", "completion_seconds_sum 16", "completion_seconds_count 2", "validation_seconds_sum 6",
			"commit_seconds_sum 8", `approval_seconds_sum{outcome="ready"} 60`, `execution_seconds_sum{outcome="unknown"} 10`,
			`generations_total{reason="",state="committed"} 2`, `generations_total{reason="length",state="incomplete"} 1`,
			`generations_total{reason="other",state="incomplete"} 2`, `generations_total{reason="idle",state="expired"} 0`,
			`differing_drafts_total{cause="changed"} 1`, `differing_drafts_total{cause="uncommitted"} 3`,
			`matches_total{action="mask",stage="output"} 2`, `checks_total{outcome="failed_open",stage="output"} 2`,
			`action_steps_total{state="dispatched"} 1`, "unknown_outcomes_total 1",
			`reconnects_total{transport="nats"} 1`, `reconnects_total{transport="sse"} 0`,
			"open_generations 1", "duplicate_events_total 2", "late_events_total 3",
		} {
			if !strings.Contains(scraped, "\ndraftgate_"+want+"\n") {
				t.Errorf("no line draftgate_%s", want)
			}
		}
		if before := start(t).scrape(); strings.Count(before, "\ndraftgate_") != strings.Count(scraped, "\ndraftgate_") {
			t.Error("a series appeared that was not there at the start")
		}
	})
}

func TestTheDashboardAlertsAndManualNameRealSeries(t *testing.T) {
	scraped := start(t).scrape()
	selectors, matchers := regexp.MustCompile(`(draftgate_\w+)(?:\{(.*?)\})?`), regexp.MustCompile(`(\w+)[=!~]+\\?"([\w|]+)`)
	for _, file := range []string{"dashboard.json", "alerts.yaml", "../../docs/telemetry.md"} {
		text, err := os.ReadFile(file)
		found := selectors.FindAllStringSubmatch(string(text), -1)
		if len(found) == 0 {
			t.Fatalf("%s names no metric: %v", file, err)
		}
		for _, selector := range found {
			if !strings.Contains(scraped, "# TYPE "+strings.TrimSuffix(selector[1], "_bucket")+" ") {
				t.Errorf("%s: there is no %s", file, selector[1])
			}
			for _, matcher := range matchers.FindAllStringSubmatch(selector[2], -1) {
				for value := range strings.SplitSeq(matcher[2], "|") {
					if !regexp.MustCompile(selector[1] + `\{.*` + matcher[1] + `="` + value + `"`).MatchString(scraped) {
						t.Errorf("%s: %s has no %s=%q", file, selector[1], matcher[1], value)
					}
				}
			}
		}
	}
}

func TestLogsHaveIDsAndTransitionsButNoContent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := start(t)
		for range 1000 {
			n.Decided(commit())
		}
		n.Decided(incomplete(private))
		pay(n)
		logged := n.log.String()
		for want, count := range map[string]int{
			`workspace=default generation=g1 policy=payments state=committed path=received>buffered>assembled>validated>committed ms=15000 matches=1 trace_id=` + traceID: 20,
			"state=incomplete reason=other path=received>buffered>incomplete":                                                                                             1,
			`level=WARN msg="action moved" workspace=default generation=g1 action=act_1 tool=transfer from=dispatched state=unknown`:                                      1,
			private: 0,
		} {
			if got := strings.Count(logged, want); got != count {
				t.Errorf("the log has %q %d times, not %d", want, got, count)
			}
		}
	})
}
