package chaos

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// The ways in which an answer is sent.
const (
	overHTTP   = "events over HTTP"
	overNATS   = "events over NATS"
	overStream = "a provider's stream"
)

// Where it is cut.
const (
	inCharacter    = "inside a character"
	betweenLines   = "between SSE lines"
	inJSON         = "inside JSON"
	afterArguments = "after complete-looking arguments"
	beforeTerminal = "just before the terminal signal"
)

var cuts = []string{inCharacter, betweenLines, inJSON, afterArguments, beforeTerminal}

// answer is a model's text in pieces, and perhaps the arguments of a transfer.
type answer struct {
	pieces    []string
	arguments string
}

func newAnswer(r *rand.Rand) answer {
	words := []string{"Grüße ", "the ", "invoice ", "is ", "paid, ", "日本語 ", "🙂 ", "\"so\" ", "line\n"}
	a := answer{pieces: []string{"Zoë "}}
	for range 2 + r.IntN(10) {
		a.pieces = append(a.pieces, words[r.IntN(len(words))])
	}
	return a
}

func (a answer) text() string { return strings.Join(a.pieces, "") }

// events are indexed by seq. The open event is left empty.
func (a answer) events() []string {
	events := []string{""}
	for _, piece := range a.pieces {
		events = append(events, rig.Delta(len(events), piece))
	}
	if a.arguments != "" {
		events = append(events, fmt.Sprintf(`{"seq":%d,"type":"delta","item":"c","kind":"tool_call","call_id":"c","name":"transfer","text":%s}`, len(events), rig.Quote(a.arguments)))
	}
	// Without a checksum, nothing but the order protects the text.
	return append(events, fmt.Sprintf(`{"seq":%d,"type":"end","status":"completed"}`, len(events)))
}

// stream is the answer in the openai-chat dialect, up to a cut if there is one.
func (a answer) stream(r *rand.Rand, cut string) string {
	var frames []string
	for _, piece := range a.pieces {
		frames = append(frames, rig.ChatDelta(piece))
	}
	text, call, end := strings.Join(frames, ""), "", rig.ChatEnd
	if a.arguments != "" {
		call = `data: {"choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"c","type":"function","function":{"name":"transfer","arguments":` + rig.Quote(a.arguments) + "}}]}}]}\n\n"
		end = strings.Replace(end, "stop", "tool_calls", 1)
	}
	some := strings.Join(frames[:1+r.IntN(len(frames))], "")
	switch cut {
	case inCharacter:
		return some[:strings.LastIndexFunc(some, func(c rune) bool { return c > 127 })+1]
	case betweenLines:
		return some[:len(some)-r.IntN(2)]
	case inJSON:
		return some[:len(some)-3-r.IntN(20)]
	case afterArguments:
		return text + call
	case beforeTerminal:
		end, _, _ = strings.Cut(end, "finish_reason")
	}
	return text + call + end
}
