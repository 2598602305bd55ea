package rig

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/tidwall/gjson"
)

// silence is how long a NATS viewer hears nothing before it asks.
const silence = 2 * time.Second

// Watch follows a generation's draft over core NATS. It need not exist yet.
func (n *NATS) Watch(id string) (*Viewer, error) { return n.WatchFrom(id, Seen{}) }

// WatchFrom is Watch for a viewer who has seen some of the draft already.
func (n *NATS) WatchFrom(id string, seen Seen) (*Viewer, error) {
	v := &Viewer{seen: seen}
	v.connect = func(ctx context.Context) (func() error, error) {
		sub, err := n.SubscribeSync(Subject("draft", id))
		if err != nil {
			return nil, err
		}
		if err := n.catchUp(ctx, v, id); err != nil {
			_ = sub.Unsubscribe()
			return nil, err
		}
		return func() error {
			defer func() { _ = sub.Unsubscribe() }()
			return n.follow(ctx, v, id, sub)
		}, nil
	}
	return v, v.Resume()
}

func (n *NATS) follow(ctx context.Context, v *Viewer, id string, sub *nats.Subscription) (fault error) {
	for fault == nil && ctx.Err() == nil && sub.IsValid() && !Decided(v.Seen().State) {
		listening, cancel := context.WithTimeout(ctx, silence)
		m, err := sub.NextMsgWithContext(listening)
		cancel()
		fit := misplaced
		if err == nil {
			v.update(func(s *Seen) {
				s.Live++
				fit, fault = s.apply(string(m.Data))
			})
		}
		if fault == nil && fit == misplaced {
			fault = n.catchUp(ctx, v, id)
		}
	}
	return fault
}

// catchUp fails only for a wrong answer. After none, the next silence asks again.
func (n *NATS) catchUp(ctx context.Context, v *Viewer, id string) (fault error) {
	ctx, cancel := context.WithTimeout(ctx, 2*silence)
	defer cancel()
	m, err := n.RequestWithContext(ctx, Subject("catchup", id), fmt.Appendf(nil, `{"from":%d}`, v.Seen().Cursor))
	if err != nil || gjson.GetBytes(m.Data, "error").Exists() {
		return nil
	}
	frames := strings.Split(strings.TrimSpace(string(m.Data)), "\n")
	if last := frames[len(frames)-1]; gjson.Get(last, "type").Str != "state" {
		return fmt.Errorf("a catch-up ends with %.300s", last)
	}
	v.update(func(s *Seen) {
		for i := 0; i < len(frames) && fault == nil; i++ {
			fault = s.Apply(frames[i])
		}
	})
	return fault
}
