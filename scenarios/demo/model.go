package demo

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// The scripted model writes this many characters at a time, at a pace that a reader can follow.
const (
	pieceLength = 4
	pace        = 50 * time.Millisecond
)

type object = map[string]any

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// answer speaks OpenAI's chat completions stream, for the prompts of the scenes.
func answer(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []message `json:"messages"`
	}
	err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, 1<<20), &request)
	s, known := findScene(func(s scene) bool { return slices.Contains(request.Messages, message{"user", s.Prompt}) })
	if err != nil || !known {
		http.Error(w, `{"error":{"message":"the scripted model knows only the demo's questions"}}`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	number := 100000 + rand.IntN(900000)
	for _, choice := range s.choices(number) {
		chunk, _ := json.Marshal(object{ // plain values always encode
			"id": fmt.Sprint("chatcmpl-scripted-", number), "object": "chat.completion.chunk", "model": "scripted", "choices": []object{choice},
		})
		fmt.Fprintf(w, "data: %s\n\n", chunk)
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-time.After(pace):
		case <-r.Context().Done():
			return
		}
	}
	if !s.Cut {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

// choices is the scene's answer, chunk by chunk.
func (s scene) choices(number int) (choices []object) {
	add := func(delta object) { choices = append(choices, object{"index": 0, "delta": delta}) }
	add(object{"role": "assistant"})
	for piece := range slices.Chunk([]rune(s.Text), pieceLength) {
		add(object{"content": string(piece)})
	}
	finish := "stop"
	if s.Arguments != "" {
		finish = "tool_calls"
		add(object{"tool_calls": []object{{"index": 0, "id": fmt.Sprint("call_", number), "type": "function", "function": object{"name": "transfer", "arguments": ""}}}})
		for piece := range slices.Chunk([]rune(strings.Replace(s.Arguments, "INVOICE", fmt.Sprint("INV-", number), 1)), 2*pieceLength) {
			add(object{"tool_calls": []object{{"index": 0, "function": object{"arguments": string(piece)}}}})
		}
	}
	if s.Cut {
		return choices
	}
	return append(choices, object{"index": 0, "delta": object{}, "finish_reason": finish})
}
