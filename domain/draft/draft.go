// Package draft holds what a viewer may see of a generation, and the frames that
// carry it.
//
// A draft only grows, and its cursor counts the bytes released so far. So a
// cursor follows from the input and the policy alone, never from how frames
// happened to be cut, and any node can resume any viewer.
package draft

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain/event"
)

// Draft is guarded content in the order of its release. The zero value is empty.
//
// A copy is a snapshot: it shares memory with the original, which only appends,
// and can be read without a lock. Only one holder may append.
type Draft struct {
	text []byte
	runs []run
}

// run marks where the bytes of one buffer begin. A tool call's bytes are its name.
type run struct {
	start  int
	item   string
	kind   event.Kind
	callID string
}

// Cursor is the number of bytes released.
func (d Draft) Cursor() int { return len(d.text) }

// AddText appends guarded text.
func (d *Draft) AddText(item string, kind event.Kind, text []byte) {
	if len(text) == 0 {
		return
	}
	if n := len(d.runs); n == 0 || d.runs[n-1].item != item || d.runs[n-1].kind != kind {
		d.runs = append(d.runs, run{start: len(d.text), item: item, kind: kind})
	}
	d.text = append(d.text, text...)
}

// AddCall announces a tool call. Its arguments are never part of a draft.
func (d *Draft) AddCall(item, callID, name string) {
	d.runs = append(d.runs, run{start: len(d.text), item: item, kind: event.ToolCall, callID: callID})
	d.text = append(d.text, name...)
}

// end is the cursor at which run i ends.
func (d Draft) end(i int) int {
	if i+1 < len(d.runs) {
		return d.runs[i+1].start
	}
	return len(d.text)
}

// runAt finds the run that holds the byte at cursor.
func (d Draft) runAt(cursor int) int {
	return sort.Search(len(d.runs), func(i int) bool { return d.runs[i].start > cursor }) - 1
}

// Text joins the content of the given kinds, in order.
func (d Draft) Text(kinds ...event.Kind) string {
	var b strings.Builder
	for i, r := range d.runs {
		if slices.Contains(kinds, r.kind) {
			b.Write(d.text[r.start:d.end(i)])
		}
	}
	return b.String()
}

// Extends reports whether a viewer who has earlier needs only what follows it.
func (d Draft) Extends(earlier Draft) bool { return bytes.HasPrefix(d.text, earlier.text) }

// resumable reports whether cursor is one that a viewer of d can have.
func (d Draft) resumable(cursor int) bool {
	if cursor <= 0 || cursor >= len(d.text) {
		return cursor == 0 || cursor == len(d.text)
	}
	r := d.runs[d.runAt(cursor)]
	return r.start == cursor || r.kind != event.ToolCall && utf8.RuneStart(d.text[cursor])
}

// Mark identifies a draft in the ledger.
type Mark struct {
	Cursor int    `json:"cursor"`
	Digest string `json:"digest"`
}

// Mark digests each kind's content in turn, so that it does not depend on how
// the kinds were interleaved and can be compared with a result's.
func (d Draft) Mark() Mark {
	h := sha256.New()
	for _, kind := range []event.Kind{event.Text, event.Refusal, event.Reasoning, event.ToolCall} {
		for i, r := range d.runs {
			if r.kind == kind {
				h.Write(d.text[r.start:d.end(i)])
			}
		}
		h.Write([]byte{0xFF}) // never part of UTF-8
	}
	return Mark{Cursor: len(d.text), Digest: "sha256:" + hex.EncodeToString(h.Sum(nil))}
}
