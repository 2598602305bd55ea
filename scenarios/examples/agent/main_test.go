package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// scriptedModel reads a task as invoice=amount pairs and calls transfer for one a
// turn, always under the same call id. Then it repeats what the tool has told it.
func scriptedModel(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	task := strings.Fields(gjson.GetBytes(body, "messages.0.content").Str)
	told := gjson.GetBytes(body, `messages.#(role=="tool")#.content`).Array()
	w.Header().Set("Content-Type", "text/event-stream")
	if len(told) == len(task) {
		for _, outcome := range told {
			fmt.Fprint(w, rig.ChatDelta(outcome.Str+"\n"))
		}
		fmt.Fprint(w, rig.ChatEnd)
		return
	}
	invoice, amount, _ := strings.Cut(task[len(told)], "=")
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{"role":"assistant","tool_calls":[{"index":0,"id":"call_0","type":"function","function":{"name":"transfer","arguments":%s}}]}}]}`+"\n\n",
		rig.Quote(fmt.Sprintf(`{"invoice":%q,"amount":%s}`, invoice, amount)))
	fmt.Fprint(w, strings.Replace(rig.ChatEnd, "stop", "tool_calls", 1))
}

func TestTheModelIsToldWhatBecameOfEachCall(t *testing.T) {
	b := bank.New()
	tools, model := httptest.NewServer(b), httptest.NewServer(http.HandlerFunc(scriptedModel))
	t.Cleanup(tools.Close)
	t.Cleanup(model.Close)
	t.Setenv("BANK_SECRET", b.Secret)
	t.Setenv("AGENT_TOKEN", "agent-token")
	t.Setenv("OPENAI_API_KEY", "scripted")
	file, err := os.ReadFile("draftgate.yaml")
	rig.Check(t, err)
	config := strings.NewReplacer("https://api.openai.com", model.URL, "https://bank.example", tools.URL).Replace(string(file))
	if strings.Contains(config, "https:") {
		t.Fatalf("the configuration still names a real host:\n%s", config)
	}
	s := rig.Node(t, config)

	// work runs a task, while a person gives these verdicts in turn.
	work := func(task string, verdicts ...string) string {
		var out strings.Builder
		done := make(chan error, 1)
		go func() { done <- newAgent(s.URL, os.Getenv("AGENT_TOKEN"), "scripted", &out).run(t.Context(), task) }()
		for _, verdict := range verdicts {
			var waiting gjson.Result
			rig.Check(t, rig.Eventually(func() error {
				if waiting = s.Must(t, "GET", "/v1/actions?state=awaiting_approval", "").Get("actions.0"); !waiting.Exists() && len(done) == 0 {
					return errors.New("nothing waits for approval")
				}
				return nil
			}))
			if waiting.Exists() {
				s.Must(t, "POST", "/v1/actions/"+waiting.Get("id").Str+"/"+verdict, `{"digest":`+waiting.Get("digest").Raw+"}")
			}
		}
		rig.Check(t, <-done)
		return strings.TrimSpace(out.String())
	}

	b.Next(bank.Transfers, bank.Fault{Status: 422, Body: `{"reason":"no such invoice"}`})
	want := `{"state":"failed","result":{"reason":"no such invoice"},"error":"the tool answered 422"}
{"state":"succeeded","result":{"receipt":"R-1"}}
{"state":"succeeded","result":{"receipt":"R-2"}}
{"state":"denied","error":"denied"}`
	if got := work("16=40 17=40 18=500 19=900", "approve", "deny"); got != want {
		t.Errorf("the model was told:\n%s\nwant:\n%s", got, want)
	}

	// The same task again pays nothing more.
	if got := work("17=40 18=500"); !strings.Contains(got, "R-1") || !strings.Contains(got, "R-2") || len(b.Booked(bank.Transfers)) != 2 {
		t.Errorf("a second run was told %s, and the bank has booked %v", got, b.Booked(bank.Transfers))
	}
}
