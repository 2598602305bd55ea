// Package assembly turns a generation's events into its draft and its output.
//
// A Window puts events in order. An Assembly takes the ordered deltas into one
// buffer per item and kind, passes text through the guard into the draft, and at
// the end judges whether the output is whole.
package assembly

import (
	"crypto/sha256"
	"hash"
	"slices"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

// Assembly gathers one generation's deltas. After a fault or End, only its Draft
// may be used.
type Assembly struct {
	policy     *policy.Policy
	guard      *guard.Guard
	structured bool
	limits     *domain.Limits

	items   map[itemKey]*item
	latest  *item
	lanes   []*lane
	calls   []*item
	size    int
	refused bool

	sum     hash.Hash
	sumText event.Joiner
	scratch []byte

	draft draft.Draft
	// matches has those of the texts that are guarded whole, and of closed lanes.
	matches []generation.Match
	// keeps says that releases are kept, for a client or for a second pass.
	keeps, relays bool
	releases      []Release
}

type itemKey struct {
	id   string
	kind event.Kind
}

// item is one buffer.
type item struct {
	itemKey
	closed bool
	chars  event.Joiner
	// text is a call's arguments, or text that waits for earlier items to close.
	text []byte
	// pending counts the bytes that have come and are not released.
	pending int
	// lane is nil for a tool call and for reasoning that is not shown.
	lane         *lane
	name, callID string
}

// New begins an assembly. If structured, the text is guarded as JSON.
func New(p *policy.Policy, structured bool, limits *domain.Limits) *Assembly {
	return &Assembly{
		policy: p, guard: p.Guard, structured: structured, limits: limits,
		items: map[itemKey]*item{}, sum: sha256.New(), keeps: p.HoldsDraft(),
	}
}

// Draft returns what has passed the guard so far.
func (a *Assembly) Draft() draft.Draft { return a.draft }

// Size is the number of bytes in all deltas so far.
func (a *Assembly) Size() int { return a.size }

// Matches returns where the guard has applied so far.
func (a *Assembly) Matches() []generation.Match {
	matches := slices.Clone(a.matches)
	for _, l := range a.lanes {
		matches = addMatches(matches, l.stream, string(l.kind))
	}
	return matches
}

func addMatches(to []generation.Match, stream *guard.Stream, in string) []generation.Match {
	for _, m := range stream.Matches() {
		to = generation.AddMatches(to, generation.NewMatch(m, guard.Output, in))
	}
	return to
}

// Add takes the next delta.
func (a *Assembly) Add(d *event.Delta) *domain.Fault {
	if a.size += len(d.Text); a.size > a.limits.Output {
		return exceeded("the output is larger than %d bytes (limits.output)", a.limits.Output)
	}
	if fault := a.leaveReasoning(d); fault != nil {
		return fault
	}
	it, fault := a.item(itemKey{d.Item, d.Kind})
	if fault != nil {
		return fault
	}
	if it.closed && d.Text != "" {
		return malformed("%s item %q has a delta after its last", it.kind, it.id)
	}
	a.scratch = append(a.scratch[:0], a.sumText.Join(d.Text)...)
	a.sum.Write(a.scratch)
	if cap(a.scratch) > maxScratch {
		a.scratch = nil
	}

	text := it.chars.Join(d.Text)
	if !utf8.ValidString(text) {
		return malformed("%s item %q is not valid UTF-8", it.kind, it.id)
	}
	it.closed = it.closed || d.Last
	a.refused = a.refused || it.kind == event.Refusal && text != ""
	switch {
	case it.kind == event.ToolCall:
		it.text = append(it.text, text...)
		return a.describe(it, d)
	case it.lane != nil:
		return it.lane.add(it, text)
	}
	return nil
}

const maxScratch = 4 << 10

// item finds or begins a buffer.
func (a *Assembly) item(key itemKey) (*item, *domain.Fault) {
	if a.latest != nil && a.latest.itemKey == key {
		return a.latest, nil
	}
	it := a.items[key]
	if it == nil {
		if len(a.items) >= a.limits.Items {
			return nil, exceeded("the generation has more than %d items (limits.items)", a.limits.Items)
		}
		it = &item{itemKey: key}
		a.items[key] = it
		if key.kind == event.ToolCall {
			a.calls = append(a.calls, it)
		} else if key.kind != event.Reasoning || a.policy.Spec.ShowReasoning || a.relays {
			it.lane = a.lane(key.kind)
			it.lane.queue = append(it.lane.queue, it)
		}
	}
	a.latest = it
	return it, nil
}
