package rig

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// Seen is what a viewer has. Its rule is written from the public interface, and
// shares no code with the server, so that each checks the other.
type Seen struct {
	Cursor int `json:"cursor"`
	// Text includes a refusal. Calls has the names of tools.
	Text      string   `json:"text"`
	Reasoning string   `json:"reasoning"`
	Calls     []string `json:"calls"`
	State     string   `json:"state"`
	Reason    string   `json:"reason"`

	// Frames has every frame, as it came.
	Frames     []string `json:"frames"`
	Heartbeats int      `json:"heartbeats"`
	// Live counts the frames that came on a NATS subscription, unasked.
	Live int `json:"live"`
	// Closed says that the viewer follows no longer, and Broken that the cause was
	// a lost connection.
	Closed bool `json:"closed"`
	Broken bool `json:"broken"`
}

type frame struct {
	Type  string `json:"type"`
	From  int    `json:"from"`
	To    int    `json:"to"`
	Parts []struct {
		Item string `json:"item"`
		Kind string `json:"kind"`
		Text string `json:"text"`
		Name string `json:"name"`
	} `json:"parts"`
	State  string `json:"state"`
	Reason string `json:"reason"`
	Cursor int    `json:"cursor"`
}

// fit is how a frame relates to the viewer's cursor.
type fit int

const (
	applied fit = iota
	old
	// misplaced calls for catching up.
	misplaced
)

// Apply follows the viewer's rule for one frame, and fails unless it fits.
func (s *Seen) Apply(data string) error {
	fit, err := s.apply(data)
	if err == nil && fit != applied {
		err = fmt.Errorf("at cursor %d came %.300s", s.Cursor, data)
	}
	return err
}

func (s *Seen) apply(data string) (_ fit, err error) {
	var f frame
	s.Frames = append(s.Frames, data)
	switch err := json.Unmarshal([]byte(data), &f); {
	case err != nil:
		return 0, fmt.Errorf("the frame %.300s: %w", data, err)
	case f.Type == "state" && f.Cursor != s.Cursor:
		return misplaced, nil
	case f.Type == "state":
		s.State, s.Reason = f.State, f.Reason
		return applied, nil
	case f.Type != "delta":
		return 0, fmt.Errorf("a frame of an unknown type: %.300s", data)
	case f.From == 0:
		s.Text, s.Reasoning, s.Calls = "", "", nil
	case f.From != s.Cursor && f.To <= s.Cursor:
		return old, nil
	case f.From != s.Cursor:
		return misplaced, nil
	}
	for _, part := range f.Parts {
		switch {
		case part.Item == "":
			err = fmt.Errorf("a part names no item: %.300s", data)
		case part.Kind == "text", part.Kind == "refusal":
			s.Text += part.Text
		case part.Kind == "reasoning":
			s.Reasoning += part.Text
		case part.Kind == "tool_call" && part.Text == "":
			s.Calls = append(s.Calls, part.Name)
		default:
			err = fmt.Errorf("a part that no viewer may get: %.300s", data)
		}
	}
	s.Cursor = f.To
	return applied, err
}

// Viewer follows one draft in the background, over SSE or NATS.
type Viewer struct {
	// connect returns the loop that follows the draft from the viewer's cursor.
	connect func(context.Context) (follow func() error, err error)
	drop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	seen    Seen
	fault   error
	changed chan struct{}
}

// Resume connects again, from the viewer's cursor.
func (v *Viewer) Resume() error {
	v.Drop()
	ctx, cancel := context.WithCancel(context.Background())
	follow, err := v.connect(ctx)
	if err != nil {
		cancel()
		return err
	}
	v.drop = cancel
	v.update(func(s *Seen) { s.Closed, s.Broken = false, false })
	v.running.Go(func() {
		err := follow()
		v.update(func(s *Seen) { s.Closed, v.fault = true, errors.Join(v.fault, err) })
	})
	return nil
}

// Drop disconnects, and keeps what was seen.
func (v *Viewer) Drop() {
	if v.drop != nil {
		v.drop()
	}
	v.running.Wait()
}

func (v *Viewer) update(change func(*Seen)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change(&v.seen)
	if v.changed != nil {
		close(v.changed)
		v.changed = nil
	}
}

// Seen returns what the viewer has now.
func (v *Viewer) Seen() Seen {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.seen
}

// Wait returns once ok holds. It fails if the server broke the protocol, or if ok
// can no longer come to hold.
func (v *Viewer) Wait(ok func(Seen) bool) (Seen, error) {
	for timeout := time.After(Patience); ; {
		v.mu.Lock()
		if v.changed == nil {
			v.changed = make(chan struct{})
		}
		seen, fault, changed := v.seen, v.fault, v.changed
		v.mu.Unlock()
		if fault != nil || ok(seen) {
			return seen, fault
		}
		if !seen.Closed {
			select {
			case <-changed:
				continue
			case <-timeout:
			}
		}
		return seen, fmt.Errorf("the viewer got no further than %s at cursor %d (closed: %t): %.300q", seen.State, seen.Cursor, seen.Closed, seen.Text)
	}
}

// End returns once the viewer has been told the decision and its stream has closed.
func (v *Viewer) End() (Seen, error) {
	return v.Wait(func(s Seen) bool { return s.Closed && !s.Broken && Decided(s.State) })
}
