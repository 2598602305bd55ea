package draft

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

// The types of frame.
const (
	TypeDelta = "delta"
	TypeState = "state"
)

// Frame is one message to viewers: Delta or Status is set, as Type says.
type Frame struct {
	Type string `json:"type"`
	*Delta
	*Status
}

// Delta carries the content between two cursors.
type Delta struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Parts []Part `json:"parts"`
}

// Part is a piece of one buffer. A tool call has a name and no text.
type Part struct {
	Item   string     `json:"item"`
	Kind   event.Kind `json:"kind"`
	Text   string     `json:"text,omitzero"`
	CallID string     `json:"call_id,omitzero"`
	Name   string     `json:"name,omitzero"`
}

// Status tells viewers where the generation stands.
type Status struct {
	State   string        `json:"state"`
	Cursor  int           `json:"cursor"`
	Reason  domain.Reason `json:"reason,omitzero"`
	Detail  string        `json:"detail,omitzero"`
	Actions []Action      `json:"actions,omitempty"`
}

// Action is as much of an action as viewers see: no arguments, no description.
type Action struct {
	ID     string `json:"id"`
	CallID string `json:"call_id"`
	Tool   string `json:"tool"`
	State  string `json:"state"`
}

// Same reports whether two statuses say the same, the cursor aside.
func (s Status) Same(other Status) bool {
	return s.State == other.State && slices.Equal(s.Actions, other.Actions)
}

// Encode returns the frame's JSON, which holds no line break.
func (f Frame) Encode() []byte {
	data, err := json.Marshal(f)
	if err != nil {
		panic("draft: a frame holds broken text: " + err.Error())
	}
	return data
}

// A frame is cut at this size, so that even with every byte escaped it fits a
// NATS server's default payload.
const (
	maxFrameText  = 96 << 10
	maxFrameParts = 256
)

// Since returns the frames that bring a viewer from cursor up to date. A cursor
// that does not belong to this draft gets all of it, as a replacement.
func (d Draft) Since(cursor int) []Frame {
	if !d.resumable(cursor) {
		return d.Whole()
	}
	var frames []Frame
	for cursor < len(d.text) {
		delta := d.cut(cursor)
		frames = append(frames, Frame{Type: TypeDelta, Delta: delta})
		cursor = delta.To
	}
	return frames
}

// Whole returns frames that replace whatever a viewer has, even with nothing.
func (d Draft) Whole() []Frame {
	if len(d.text) == 0 {
		return []Frame{{Type: TypeDelta, Delta: &Delta{}}}
	}
	return d.Since(0)
}

// After returns the frames for a viewer who has earlier.
func (d Draft) After(earlier Draft) []Frame {
	if !d.Extends(earlier) {
		return d.Whole()
	}
	return d.Since(earlier.Cursor())
}

func (d Draft) cut(from int) *Delta {
	to := min(from+maxFrameText, len(d.text))
	for !d.resumable(to) {
		to--
	}
	delta := &Delta{From: from, To: from}
	for i := d.runAt(from); delta.To < to && len(delta.Parts) < maxFrameParts; i++ {
		r, end := d.runs[i], min(to, d.end(i))
		part := Part{Item: r.item, Kind: r.kind, Text: string(d.text[delta.To:end])}
		if r.kind == event.ToolCall {
			part.CallID, part.Name, part.Text = r.callID, part.Text, ""
		}
		delta.Parts = append(delta.Parts, part)
		delta.To = end
	}
	return delta
}

// Apply follows the viewer's rule: a delta from 0 replaces, one from the cursor
// appends, and an old one is ignored. It reports false if frames were missed, and
// the viewer must catch up.
func (d *Draft) Apply(f Frame) bool {
	switch {
	case f.Delta == nil:
		return f.Status == nil || f.Cursor == d.Cursor()
	case f.From == 0:
		*d = Draft{}
	case f.From != d.Cursor():
		return f.To <= d.Cursor()
	}
	for _, p := range f.Parts {
		if p.Kind == event.ToolCall {
			d.AddCall(p.Item, p.CallID, p.Name)
		} else {
			d.AddText(p.Item, p.Kind, []byte(p.Text))
		}
	}
	return true
}
