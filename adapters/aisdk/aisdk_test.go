package aisdk_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/aisdk"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
)

const (
	hi        = `{"type":"delta","from":0,"to":2,"parts":[{"item":"0","kind":"text","text":"Hi"}]}`
	pay       = `{"type":"delta","from":0,"to":3,"parts":[{"item":"c","kind":"tool_call","call_id":"c1","name":"pay"}]}`
	committed = `{"type":"state","state":"committed"}`
	saidHi    = "text-start:1 text-delta:1:Hi "
)

func ended(state, reason string) string {
	return `{"type":"state","state":"` + state + `","reason":"` + reason + `","detail":"why"}`
}

func paying(state string) string {
	return `{"type":"state","state":"committed","actions":[{"id":"a1","call_id":"c1","tool":"pay","state":"` + state + `"}]}`
}

// read gives the frames to a message, cuts it, and sums up each part after the start.
func read(t *testing.T, callsErr error, frames ...string) string {
	t.Helper()
	m := aisdk.Message{ID: "g1", Calls: func() ([]generation.ToolCall, error) {
		if callsErr != nil {
			return nil, callsErr
		}
		return []generation.ToolCall{{CallID: "c1", Name: "pay", Arguments: []byte(`{"n":1}`), IdempotencyKey: "a1"}}, nil
	}}
	for _, text := range frames {
		var f draft.Frame
		if err := json.Unmarshal([]byte(text), &f); err != nil {
			t.Fatal(err)
		}
		m.Add(f)
	}
	m.Cut()
	events, more := m.Take()
	body, started := strings.CutPrefix(string(events), `data: {"type":"start","messageId":"g1"}`+"\n\n"+`data: {"type":"start-step"}`+"\n\n")
	body, done := strings.CutSuffix(body, "\n\ndata: [DONE]\n\n")
	if more || !started || !done {
		t.Fatalf("the stream is not whole: %s", events)
	}
	var parts []string
	for event := range strings.SplitSeq(body, "\n\n") {
		var words []string
		for _, field := range gjson.GetMany(event[len("data: "):], "type", "id", "delta", "data.state", "input", "providerExecuted", "finishReason", "errorText") {
			if word, _, _ := strings.Cut(field.String(), " "); word != "" {
				words = append(words, strings.TrimSuffix(word, ":"))
			}
		}
		parts = append(parts, strings.Join(words, ":"))
	}
	return strings.Join(parts, " ")
}

func TestFramesBecomeParts(t *testing.T) {
	for name, c := range map[string]struct {
		frames []string
		want   string
	}{
		"a commit": {[]string{hi, committed}, saidHi + "data-state:state:committed text-end:1 finish-step finish:stop"},
		"items and kinds": {
			[]string{`{"type":"delta","from":0,"to":4,"parts":[{"item":"0","kind":"reasoning","text":"a"},{"item":"0","kind":"text","text":"b"},` +
				`{"item":"0","kind":"reasoning","text":"c"},{"item":"1","kind":"text","text":"d"}]}`, committed},
			"reasoning-start:1 reasoning-delta:1:a text-start:2 text-delta:2:b reasoning-delta:1:c text-end:2 text-start:3 text-delta:3:d " +
				"data-state:state:committed reasoning-end:1 text-end:3 finish-step finish:stop",
		},
		"a stream that stops early": {[]string{hi}, saidHi + "text-end:1 finish-step finish:error error:disconnected"},
		"a replaced draft":          {[]string{hi, hi, committed}, saidHi + "text-end:1 finish-step finish:error error:replaced"},
		"a call that is never committed": {
			[]string{pay, ended("incomplete", "no_terminal")}, "data-call data-state:state:incomplete finish-step finish:error error:incomplete",
		},
		"the caller's call": {
			[]string{pay, committed}, `data-call data-state:state:committed tool-input-available:{"n":1} finish-step finish:tool-calls`,
		},
		"an action that succeeds": {
			[]string{pay, paying("unknown"), paying("unknown"), paying("succeeded")},
			`data-call data-state:state:committed tool-input-available:{"n":1}:true data-action:a1:unknown data-state:state:committed ` +
				"data-state:state:committed data-action:a1:succeeded tool-output-available:true finish-step finish:tool-calls",
		},
		"an action that is denied": {
			[]string{pay, paying("denied")},
			`data-call data-state:state:committed tool-input-available:{"n":1}:true data-action:a1:denied tool-output-error:true:denied finish-step finish:tool-calls`,
		},
	} {
		if got := read(t, nil, c.frames...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestEveryEndingIsAnError(t *testing.T) {
	for _, c := range [][3]string{
		{"incomplete", "length", "length"}, {"incomplete", "refused", "content-filter"}, {"incomplete", "stop", "error"},
		{"failed", "guardrail_blocked", "content-filter"}, {"failed", "schema_violation", "error"},
		{"cancelled", "requested", "other"}, {"expired", "idle", "error"},
	} {
		want := saidHi + "data-state:state:" + c[0] + " text-end:1 finish-step finish:" + c[2] + " error:" + c[0]
		if got := read(t, nil, hi, ended(c[0], c[1])); got != want {
			t.Errorf("%v:\n got %s\nwant %s", c, got, want)
		}
	}
}

func TestCallsThatCannotBeReadAreNoFinish(t *testing.T) {
	if got := read(t, errors.New("unavailable"), pay, committed); !strings.HasSuffix(got, "finish:error error:disconnected") {
		t.Error(got)
	}
}
