package rig

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Open is an open event. fields is a JSON object.
func Open(fields string) string {
	members := strings.TrimSpace(fields[1 : len(fields)-1])
	if members != "" {
		members = "," + members
	}
	return `{"seq":0,"type":"open"` + members + "}"
}

// Delta is a delta of text, which must be whole characters.
func Delta(seq int, text string) string {
	return fmt.Sprintf(`{"seq":%d,"type":"delta","text":%s}`, seq, Quote(text))
}

// End is a successful end, with the checksum of the whole text.
func End(seq int, whole string) string {
	return fmt.Sprintf(`{"seq":%d,"type":"end","status":"completed","sha256":"%x"}`, seq, sha256.Sum256([]byte(whole)))
}

// Answer is all the events of a text, indexed by seq: one delta for each piece.
func Answer(fields string, pieces ...string) []string {
	events := []string{Open(fields)}
	for _, piece := range pieces {
		events = append(events, Delta(len(events), piece))
	}
	return append(events, End(len(events), strings.Join(pieces, "")))
}

// Lines joins events into one body or message.
func Lines(events ...string) string { return strings.Join(events, "\n") + "\n" }

// Quote writes text as a JSON string.
func Quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // broken characters are replaced
	return string(quoted)
}

// ChatDelta is a piece of text in the openai-chat dialect.
func ChatDelta(text string) string {
	return `data: {"choices":[{"index":0,"delta":{"content":` + Quote(text) + "}}]}\n\n"
}

// ChatEnd is a successful end in the openai-chat dialect.
const ChatEnd = `data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
