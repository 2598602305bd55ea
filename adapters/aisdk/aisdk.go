// Package aisdk turns a draft's frames into the UI message stream of Vercel's AI SDK,
// which is what useChat reads.
//
// That client takes any stream that ends quietly for a finished answer, runs a tool
// as soon as it has its input, and cannot take text back. So every ending but a commit
// is an error, a tool's input waits for the commit, and a replaced draft ends the stream.
package aisdk

import (
	"cmp"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// The response header by which the stream is known.
const (
	Header  = "X-Vercel-Ai-Ui-Message-Stream"
	Version = "v1"
)

// Message is one generation as one assistant message. It must get the draft from
// cursor 0, since the client resumes by reading everything again.
type Message struct {
	// ID is the generation's.
	ID string
	// Calls returns the committed calls that the reader may have with their arguments.
	// It is asked once, after the commit.
	Calls func() ([]generation.ToolCall, error)

	out                       []byte
	started, committed, ended bool
	cursor, blocks            int
	text, reasoning           block
	// named says that the draft has a call, and given has those whose input was sent.
	named bool
	given map[string]bool
	// states has what the client was last told of each action.
	states map[string]string
}

// block is a text or reasoning part that is still open, if it has an id.
type block struct {
	id, item string
}

// part is one event of the stream.
type part struct {
	Type             string         `json:"type"`
	ID               string         `json:"id,omitzero"`
	MessageID        string         `json:"messageId,omitzero"`
	Delta            string         `json:"delta,omitzero"`
	Data             any            `json:"data,omitzero"`
	ToolCallID       string         `json:"toolCallId,omitzero"`
	ToolName         string         `json:"toolName,omitzero"`
	Input            jsontext.Value `json:"input,omitzero"`
	Output           any            `json:"output,omitzero"`
	ProviderExecuted bool           `json:"providerExecuted,omitzero"`
	ProviderMetadata any            `json:"providerMetadata,omitzero"`
	FinishReason     string         `json:"finishReason,omitzero"`
	ErrorText        string         `json:"errorText,omitzero"`
}

// Add takes the next frame.
func (m *Message) Add(f draft.Frame) {
	if m.ended {
		return
	}
	if !m.started {
		m.started, m.given, m.states = true, map[string]bool{}, map[string]string{}
		m.send(part{Type: "start", MessageID: m.ID})
		m.send(part{Type: "start-step"})
	}
	switch {
	case f.Delta == nil:
		m.status(*f.Status)
	case f.From != m.cursor:
		m.fail("error", "replaced: the draft has changed; resume the stream to read it again")
	default:
		m.cursor = f.To
		for _, p := range f.Parts {
			m.content(p)
		}
	}
}

// Cut ends a stream that stops before its generation does.
func (m *Message) Cut() {
	if !m.ended {
		m.fail("error", "disconnected: the stream stopped early; resume it to read the rest")
	}
}

// Take returns the server-sent events since the last call, and whether more may follow.
func (m *Message) Take() (events []byte, more bool) {
	events, m.out = m.out, nil
	return events, !m.ended
}

func (m *Message) content(p draft.Part) {
	if p.Kind == event.ToolCall {
		m.named = true
		m.send(part{Type: "data-call", Data: map[string]string{"call_id": p.CallID, "name": p.Name}})
		return
	}
	kind, b := "text", &m.text
	if p.Kind == event.Reasoning {
		kind, b = "reasoning", &m.reasoning
	}
	if b.id == "" || b.item != p.Item {
		m.close(kind, b)
		m.blocks++
		*b = block{strconv.Itoa(m.blocks), p.Item}
		m.send(part{Type: kind + "-start", ID: b.id})
	}
	m.send(part{Type: kind + "-delta", ID: b.id, Delta: p.Text})
}

func (m *Message) close(kind string, b *block) {
	if b.id != "" {
		m.send(part{Type: kind + "-end", ID: b.id})
		*b = block{}
	}
}

func (m *Message) closeAll() {
	m.close("reasoning", &m.reasoning)
	m.close("text", &m.text)
}

func (m *Message) status(s draft.Status) {
	m.send(part{Type: "data-state", ID: "state", Data: struct {
		Generation string        `json:"generation"`
		State      string        `json:"state"`
		Reason     domain.Reason `json:"reason,omitzero"`
		Detail     string        `json:"detail,omitzero"`
	}{m.ID, s.State, s.Reason, s.Detail}})
	switch phase := generation.Phase(s.State); {
	case phase.HasResult():
		m.result(s)
	case phase.Decided():
		m.fail(cmp.Or(finishReasons[s.Reason], "error"), s.State+" ("+string(s.Reason)+"): "+s.Detail)
	}
}

var finishReasons = map[domain.Reason]string{
	domain.Length:           "length",
	domain.Refused:          "content-filter",
	domain.GuardrailBlocked: "content-filter",
	domain.Requested:        "other",
	domain.ClientGone:       "other",
}

func (m *Message) result(s draft.Status) {
	if !m.committed {
		m.committed = true
		m.closeAll()
		if err := m.giveCalls(s.Actions); err != nil {
			m.Cut()
			return
		}
	}
	for _, a := range s.Actions {
		if m.states[a.ID] != a.State {
			m.states[a.ID] = a.State
			m.action(a)
		}
	}
	switch {
	case !action.Final(s):
	case m.named:
		m.finish("tool-calls", "")
	default:
		m.finish("stop", "")
	}
}

// giveCalls marks the calls that draftgate runs, so that the client does not run them too.
func (m *Message) giveCalls(actions []draft.Action) error {
	if !m.named {
		return nil
	}
	runs := map[string]bool{}
	for _, a := range actions {
		runs[a.ID] = true
	}
	calls, err := m.Calls()
	for _, call := range calls {
		m.given[call.IdempotencyKey] = true
		m.send(part{
			Type: "tool-input-available", ToolCallID: call.CallID, ToolName: call.Name, Input: call.Arguments,
			ProviderExecuted: runs[call.IdempotencyKey],
			ProviderMetadata: map[string]any{"draftgate": map[string]string{"idempotency_key": call.IdempotencyKey}},
		})
	}
	return err
}

func (m *Message) action(a draft.Action) {
	m.send(part{Type: "data-action", ID: a.ID, Data: a})
	switch state := action.State(a.State); {
	case !m.given[a.ID]:
	case state.Void():
		m.send(part{Type: "tool-output-error", ToolCallID: a.CallID, ErrorText: a.State, ProviderExecuted: true})
	case state.Settled():
		m.send(part{Type: "tool-output-available", ToolCallID: a.CallID, Output: a, ProviderExecuted: true})
	}
}

func (m *Message) fail(reason, text string) {
	m.closeAll()
	m.finish(reason, text)
}

// finish sends the error last, because the client reads nothing after one.
func (m *Message) finish(reason, errorText string) {
	m.send(part{Type: "finish-step"})
	m.send(part{Type: "finish", FinishReason: reason})
	if errorText != "" {
		m.send(part{Type: "error", ErrorText: errorText})
	}
	m.out, m.ended = append(m.out, "data: [DONE]\n\n"...), true
}

func (m *Message) send(p part) {
	data, _ := json.Marshal(p, json.Deterministic(true)) // all of it has been JSON before
	m.out = append(append(append(m.out, "data: "...), data...), "\n\n"...)
}
