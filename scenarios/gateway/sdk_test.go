package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestMain(m *testing.M) {
	// Neither the gateway nor an SDK may find its way to a real provider.
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		for _, provider := range []string{"OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_"} {
			if strings.HasPrefix(name, provider) {
				_ = os.Unsetenv(name)
			}
		}
	}
	m.Run()
}

const guarded = `
policies:
  default:
    guardrails:
      - {preset: pii_shield}
      - {name: rivals, type: keyword, keywords: [acme]}
`

type bench struct {
	*rig.Server
	upstream *mock.Upstream
}

func start(t *testing.T, yaml string, tune ...func(*node.Options)) bench {
	upstream := mock.Start()
	t.Cleanup(upstream.Close)
	config, err := mock.Config(t.TempDir(), upstream)
	rig.Check(t, err)
	return bench{rig.Node(t, config+yaml, tune...), upstream}
}

// newest returns the view of the latest generation, once that is decided.
func (b bench) newest(t *testing.T) rig.Reply {
	view, err := b.Await(b.Must(t, "GET", "/v1/generations?limit=1", "").Get("generations.0.id").Str)
	rig.Check(t, err)
	return view
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func has(t *testing.T, text any, parts ...string) {
	t.Helper()
	if err, isError := text.(error); isError {
		if refusal, ok := errors.AsType[*openai.Error](err); ok { // its own text has only the status
			text = fmt.Sprint(refusal.StatusCode, refusal.Code, refusal.Message)
		}
	}
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%q is not in: %v", part, text)
		}
	}
}

func (b bench) awaitOpen(t *testing.T, want int) {
	rig.Check(t, rig.Eventually(func() error {
		if open := b.upstream.Open(); open != want {
			return fmt.Errorf("the upstream has %d open requests, not %d", open, want)
		}
		return nil
	}))
}

// trial is one SDK, streamed or not, against a gateway.
type trial struct {
	bench
	sdk
	talk
}

func (tr trial) hear(t *testing.T, answers ...mock.Answer) []turn {
	for _, a := range answers {
		tr.upstream.Add(mock.Response{Body: a.In(tr.dialect, tr.streamed)})
	}
	return tr.run(t.Context(), tr.talk)
}

// fails checks that the SDK raises an error, has no call and no ending, and has
// asked as often as given.
func (tr trial) fails(t *testing.T, code, state string, answers ...mock.Answer) {
	t.Helper()
	before := len(tr.upstream.Requests())
	got := tr.hear(t, answers...)[0]
	has(t, got.err, code)
	equal(t, []any{got.calls, got.finish, len(tr.upstream.Requests()) - before, tr.newest(t).Get("state").Str}, []any{[]string(nil), "", len(answers), state})
}

func (tr trial) lastRequest() string {
	requests := tr.upstream.Requests()
	return requests[len(requests)-1].Body
}

func says(text ...string) mock.Answer { return mock.Answer{Text: text} }

var trials = map[string]func(*testing.T, trial){
	"text": func(t *testing.T, tr trial) {
		equal(t, tr.hear(t, says("Hello, ", "ask for ", "an", "na")), []turn{{text: "Hello, ask for anna", finish: tr.stop}})
		equal(t, tr.newest(t).Get("result.text").Str, "Hello, ask for anna")
	},
	"tool loop": func(t *testing.T, tr trial) {
		turns := tr.hear(t, mock.Answer{Text: []string{"One ", "moment"}, Tool: tool, Arguments: `{"day":3}`}, says("Done."))
		equal(t, []any{turns[0].text, turns[0].calls, turns[1:]}, []any{"One moment", []string{`book{"day":3}`}, []turn{{text: "Done.", finish: tr.stop}}})
		if has(t, tr.lastRequest(), "booked for [EMAIL]", "day"); tr.dialect == dialect.Gemini {
			equal(t, gjson.Get(tr.lastRequest(), `[contents.#.parts|@flatten|#(functionCall).thoughtSignature]`).Raw, `["c2lnbmVk"]`)
		}
	},
	"bad arguments": func(t *testing.T, tr trial) {
		tr.fails(t, "schema_violation", "failed", mock.Answer{Tool: tool, Arguments: `{"day":"x"}`})
		tr.fails(t, "undeclared_tool", "failed", mock.Answer{Tool: "pay", Arguments: `{}`})
	},
	"structured output": func(t *testing.T, tr trial) {
		tr.structured = true
		equal(t, tr.hear(t, says(`{"day":4,"to":"mia@`, `example.org"}`)), []turn{{text: `{"day":4,"to":"[EMAIL]"}`, finish: tr.stop}})
		equal(t, tr.newest(t).Get("result.json.day").Int(), int64(4))
		tr.fails(t, "schema_violation", "failed", says(`{"night":4}`))
	},
	"mask": func(t *testing.T, tr trial) {
		tr.prompt = "I am jo@example.org"
		equal(t, tr.hear(t, says("Write to mia@", "example.", "org today")), []turn{{text: "Write to [EMAIL] today", finish: tr.stop}})
		has(t, tr.lastRequest(), "I am [EMAIL]")
	},
	"block": func(t *testing.T, tr trial) {
		answer := mock.Answer{Text: []string{"Try AC", "ME instead"}, Tool: tool, Arguments: `{"day":3}`}
		if !tr.streamed {
			tr.fails(t, `guardrail_blocked`, "failed", answer)
			return
		}
		const notice = "[response truncated by guardrail: default policy violation]"
		equal(t, tr.hear(t, answer), []turn{{text: "Try " + notice, finish: tr.filtered}})
		equal(t, tr.hear(t, mock.Answer{Tool: tool, Arguments: `{"day":3,"at":"acme"}`}), []turn{{text: notice, finish: tr.filtered}})
	},
	"blocked input": func(t *testing.T, tr trial) {
		tr.prompt = "Is Acme better?"
		tr.fails(t, "rivals", "failed")
	},
	"cut": func(t *testing.T, tr trial) {
		answers := []mock.Answer{{Text: []string{"The refund is ", "12"}, Tool: tool, Arguments: `{"day":3}`, Cut: true}}
		if !tr.streamed && tr.dialect != dialect.Gemini { // these retry twice
			for range 3 {
				tr.upstream.Add(mock.Response{Body: answers[0].In(tr.dialect, false), Header: map[string]string{"Retry-After-Ms": "1"}})
			}
			has(t, tr.hear(t)[0].err, "no_terminal", "502")
			equal(t, tr.newest(t).Get("state").Str, "incomplete")
			return
		}
		tr.fails(t, "no_terminal", "incomplete", answers...)
	},
	"length": func(t *testing.T, tr trial) {
		equal(t, tr.hear(t, mock.Answer{Text: []string{"It is ", "long"}, Tool: tool, Arguments: `{"day":3}`, Length: true}), []turn{{text: "It is long", finish: tr.length}})
	},
	"cancel": func(t *testing.T, tr trial) {
		for _, reason := range []string{"client_gone", "requested"} {
			tr.upstream.Add(mock.Response{Body: mock.Answer{Text: []string{"Well, "}, Cut: true}.In(tr.dialect, tr.streamed), Stall: true})
			ctx, hangUp := context.WithCancel(t.Context())
			done := make(chan []turn)
			go func() { done <- tr.run(ctx, tr.talk) }()
			tr.awaitOpen(t, 1)
			if reason == "client_gone" {
				hangUp()
				<-done
			} else {
				rig.Check(t, rig.Eventually(func() error {
					newest := tr.Must(t, "GET", "/v1/generations?limit=1", "").Get("generations.0")
					if rig.Decided(newest.Get("state").Str) {
						return errors.New("the generation is not listed yet")
					}
					_, err := tr.Call("POST", "/v1/generations/"+newest.Get("id").Str+"/cancel", "")
					return err
				}))
				has(t, (<-done)[0].err, "cancelled")
			}
			tr.awaitOpen(t, 0)
			equal(t, tr.newest(t).Get("reason").Str, reason)
			hangUp()
		}
	},
	"keep-alives": func(t *testing.T, tr trial) {
		if !tr.streamed {
			return
		}
		body := says("Slow ", "answer").In(tr.dialect, true)
		middle := strings.Index(body, "\n\n") + 2
		tr.upstream.Add(mock.Response{Body: body[:middle], Stall: true, Rest: body[middle:]})
		time.AfterFunc(3*heartbeat, tr.upstream.Release)
		equal(t, tr.hear(t), []turn{{text: "Slow answer", finish: tr.stop}})
	},
}

const heartbeat = 50 * time.Millisecond

func TestSDKs(t *testing.T) {
	for _, s := range sdks {
		for _, streamed := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/streamed=%t", s.dialect, streamed), func(t *testing.T) {
				t.Parallel()
				b := start(t, guarded, func(o *node.Options) { o.Heartbeat = heartbeat })
				for name, try := range trials {
					t.Run(name, func(t *testing.T) {
						try(t, trial{b, s, talk{url: b.URL, token: b.Token, streamed: streamed, prompt: "Hi"}})
					})
				}
			})
		}
	}
}

func TestMaskedThinkingSurvivesTheNextTurn(t *testing.T) {
	t.Parallel()
	const thinking, signature = "Mail mia@example.org", "c2lnbmF0dXJl"
	const head = `{"id":"m1","type":"message","role":"assistant","usage":{},"content":[`
	bodies := map[bool]string{
		false: head + `{"type":"thinking","thinking":"` + thinking + `","signature":"` + signature + `"},{"type":"text","text":"Sent."}],"stop_reason":"end_turn"}`,
		true: "data: " + strings.Join([]string{
			`{"type":"message_start","message":` + head + `]}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Mail mia@"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"example.org"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"` + signature + `"}}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"Sent."}}`,
			`{"type":"content_block_stop","index":1}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{}}`,
			`{"type":"message_stop"}`,
		}, "\n\ndata: ") + "\n\n",
	}
	b := start(t, guarded)
	for streamed, body := range bodies {
		b.upstream.Add(mock.Response{Body: body}, mock.Response{Body: body})
		k := talk{url: b.URL, token: b.Token, streamed: streamed}
		params := anthropic.MessageNewParams{Model: "m", MaxTokens: 9, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Hi"))}}
		answer, err := anthropicAnswer(t.Context(), k, params)
		rig.Check(t, err)
		equal(t, []string{answer.Content[0].Thinking, answer.Content[1].Text}, []string{"Mail [EMAIL]", "Sent."})

		rig.Check(t, b.Restart())
		params.Messages = append(params.Messages, answer.ToParam())
		_, err = anthropicAnswer(t.Context(), k, params)
		rig.Check(t, err)
		back := gjson.Get(trial{bench: b}.lastRequest(), "messages.1.content.0")
		equal(t, []string{back.Get("thinking").Str, back.Get("signature").Str}, []string{thinking, signature})
	}
	b.keepsNone(t, "mia@")
}

// keepsNone stops the server, and searches its data folder and its log.
func (b bench) keepsNone(t *testing.T, secret string) {
	rig.Check(t, b.Stop())
	files, err := b.Search(secret)
	rig.Check(t, err)
	if len(files) > 0 || strings.Contains(b.Log(), secret) {
		t.Errorf("%q is in the log or in %v", secret, files)
	}
}

// It is not parallel, so that any goroutine of a gateway is this test's.
func TestAbandonedRequestsLeaveNothingRunning(t *testing.T) {
	b := start(t, "")
	path, request := mock.Ask(dialect.OpenAIChat, true, "Hi", "")
	for i := range 20 {
		silent := mock.Response{Stall: true}
		if i%2 == 0 {
			silent.Body = mock.Answer{Text: []string{"Well, "}, Cut: true}.In(dialect.OpenAIChat, true)
		}
		b.upstream.Add(silent)
		ctx, hangUp := context.WithCancel(t.Context())
		go func() { _, _ = b.Do(ctx, "POST", path, strings.NewReader(request)) }()
		b.awaitOpen(t, 1)
		hangUp()
		b.awaitOpen(t, 0)
	}
	rig.Check(t, rig.Eventually(func() error {
		stacks := make([]byte, 4<<20)
		if all := string(stacks[:runtime.Stack(stacks, true)]); strings.Contains(all, "adapters/gateway.") {
			return fmt.Errorf("a goroutine of the gateway is left:\n%s", all)
		}
		return nil
	}))
}
