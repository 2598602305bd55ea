package jetstream

import (
	"bytes"
	"context"
	"errors"
	"log/slog"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/projections/drafts"
)

// maxRequests bounds the requests that are being answered at once.
const maxRequests = 256

// Responder answers requests on the status and catch-up subjects.
type Responder struct {
	Engine *engine.Engine
	Drafts *drafts.Hub
	Log    *slog.Logger
	// CaughtUp, if set, counts a viewer who resumes a draft.
	CaughtUp func()
}

// Listen begins to answer. stop returns once the last answer has been sent.
func (r Responder) Listen(nc *nats.Conn) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	slots := make(chan struct{}, maxRequests)
	var subs []*nats.Subscription
	stop = func() {
		for _, sub := range subs {
			_ = sub.Unsubscribe() // fails only if the connection has gone
		}
		cancel()
		for range maxRequests {
			slots <- struct{}{}
		}
	}
	for family, answer := range map[string]answerFunc{statusSubjects: r.status, catchupSubjects: r.catchUp} {
		sub, err := nc.QueueSubscribe(family+"*.*", "draftgate", func(m *nats.Msg) {
			select {
			case slots <- struct{}{}:
				go func() {
					defer func() { <-slots }()
					r.reply(ctx, m, keyOf(family, m.Subject), answer)
				}()
			case <-ctx.Done():
			}
		})
		if err != nil {
			stop()
			return nil, err
		}
		subs = append(subs, sub)
	}
	return stop, nc.Flush()
}

type answerFunc func(ctx context.Context, key domain.Key, request []byte) ([]byte, error)

func (r Responder) reply(ctx context.Context, m *nats.Msg, key domain.Key, answer answerFunc) {
	// On an external cluster the client may share this connection's account, and it
	// chooses the reply subject.
	if m.Reply == "" || reserved(m.Reply) {
		return
	}
	var data []byte
	err := errors.Join(domain.CheckID("the workspace", key.Workspace), domain.CheckID("the id", key.ID))
	if err == nil {
		data, err = answer(ctx, key, m.Data)
	}
	if err != nil {
		public := domain.Public(err)
		if public.Code == domain.CodeInternal && ctx.Err() == nil {
			r.Log.Error("a NATS request failed", "generation", key.ID, "error", err)
		}
		data, _ = json.Marshal(map[string]*domain.Error{"error": public})
	}
	if err := m.Respond(data); err != nil {
		r.Log.Warn("a NATS request was not answered", "error", err)
	}
}

func (r Responder) status(ctx context.Context, key domain.Key, _ []byte) ([]byte, error) {
	view, err := r.Engine.View(ctx, key, 0)
	if err != nil {
		return nil, err
	}
	return json.Marshal(view, json.Deterministic(true))
}

func (r Responder) catchUp(ctx context.Context, key domain.Key, request []byte) ([]byte, error) {
	var cursor struct {
		From int `json:"from"`
	}
	if len(bytes.TrimSpace(request)) > 0 {
		if err := json.Unmarshal(request, &cursor, json.RejectUnknownMembers(true)); err != nil || cursor.From < 0 {
			return nil, domain.Errorf(domain.CodeInvalid, `the request must be {"from":CURSOR}`)
		}
	}
	if cursor.From > 0 && r.CaughtUp != nil {
		r.CaughtUp()
	}
	_, frames, err := r.Drafts.Watch(ctx, r.Engine, key, cursor.From)
	lines := make([][]byte, len(frames))
	for i, f := range frames {
		lines[i] = f.JSON
	}
	return bytes.Join(lines, []byte("\n")), err
}
