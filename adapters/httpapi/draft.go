package httpapi

import (
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/projections/drafts"
)

// draftRequest is what a viewer asks for, on either route.
type draftRequest struct {
	from  int
	aiSDK bool
}

func (c *call) draftRequest() (draftRequest, error) {
	p := c.params()
	aiSDK := wordParam(p, "format", "ai-sdk") != ""
	if p.err != nil || aiSDK { // that client has no cursor
		return draftRequest{aiSDK: aiSDK}, p.err
	}
	// A browser that reconnects keeps the URL, so its header is the newer cursor.
	if id := c.r.Header.Get("Last-Event-ID"); id != "" {
		p.Set("from", id)
	}
	from := p.cursor("from")
	if p.err != nil {
		return draftRequest{}, domain.Errorf(domain.CodeInvalid, "Last-Event-ID and from must be the id of an earlier event")
	}
	return draftRequest{from: int(from)}, nil
}

func (a *API) draft(c *call) error {
	req, err := c.draftRequest()
	if err != nil {
		return err
	}
	return a.sendDraft(c, req)
}

// format turns frames into server-sent events.
type format interface {
	// events also reports whether the stream may go on.
	events(frames []drafts.Encoded) (data []byte, more bool)
	// cut is the last word of a stream that stops before its generation does.
	cut() []byte
}

// A viewer whose stage has gone watches again after a pause, which doubles for as
// long as there is no new one.
const (
	minRewatch = 50 * time.Millisecond
	maxRewatch = 2 * time.Second
)

// draftStream is one viewer's response.
type draftStream struct {
	api *API
	key domain.Key
	// ctx ends when the viewer leaves, or loses its access.
	ctx    context.Context
	out    outlet
	format format
	viewer *drafts.Viewer
	// cursor and state are the last that were sent.
	cursor int
	state  drafts.Encoded
	// over says that there is nothing more to send.
	over bool
}

// sendDraft sends the call's draft as server-sent events, until nothing more can happen.
func (a *API) sendDraft(c *call, req draftRequest) error {
	s := &draftStream{api: a, key: c.key, ctx: c.r.Context(), out: responseOutlet{c}, format: frameFormat{}, cursor: req.from}
	frames, err := s.watch()
	if err != nil {
		return err
	}
	if req.from != 0 && a.Resumed != nil {
		a.Resumed()
	}
	header := c.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store, no-cache, no-transform")
	header.Set("X-Accel-Buffering", "no")
	header.Set("Draftgate-Generation", c.key.ID)
	if req.aiSDK {
		s.speakAISDK(c)
	}
	if s.send(s.encode(frames)); s.over {
		return nil
	}
	if conn := a.detach(c); conn != nil {
		s.ctx, s.out = conn.ctx, conn
		go s.follow()
	} else {
		s.follow()
	}
	return nil
}

func (s *draftStream) watch() ([]drafts.Encoded, error) {
	viewer, frames, err := s.api.Drafts.Watch(s.ctx, s.api.Engine, s.key, s.cursor)
	if err != nil {
		return nil, err
	}
	s.viewer = viewer
	return frames, nil
}

func (s *draftStream) follow() {
	timer := time.NewTimer(s.api.Heartbeat)
	defer timer.Stop()
	for pause := minRewatch; !s.over; {
		more := s.viewer.More()
		if more != nil {
			timer.Reset(s.api.Heartbeat)
			pause = minRewatch
		} else { // the generation has moved to another node
			timer.Reset(pause)
			pause = min(2*pause, maxRewatch)
		}
		select {
		case <-more:
			s.send(s.encode(s.viewer.Next()))
		case <-timer.C:
			s.send(s.afterSilence())
		case <-s.ctx.Done():
			s.send(s.cut())
		case <-s.api.Serving.Done():
			s.send(s.cut())
		}
	}
}

// afterSilence looks for a new stage if the viewer's has gone, or else makes a heartbeat.
func (s *draftStream) afterSilence() []byte {
	if s.viewer.More() == nil {
		if frames, err := s.watch(); err == nil {
			return s.encode(frames)
		} else if !domain.Is(err, domain.CodeUnavailable) {
			return s.cut()
		}
	}
	return []byte(": heartbeat\n\n")
}

func (s *draftStream) encode(frames []drafts.Encoded) []byte {
	for _, f := range frames {
		if f.Type == draft.TypeDelta {
			s.cursor = f.To
		} else {
			s.state = f
		}
	}
	data, more := s.format.events(frames)
	s.over = !more || s.viewer.More() == nil && action.Final(*decodeFrame(s.state).Status)
	return data
}

func (s *draftStream) cut() []byte {
	s.over = true
	return s.format.cut()
}

func (s *draftStream) send(data []byte) {
	if s.out.send(data, s.over) != nil {
		s.over = true
	}
}

func decodeFrame(encoded drafts.Encoded) (f draft.Frame) {
	_ = json.Unmarshal(encoded.JSON, &f) // this process has encoded it
	return f
}

// frameFormat sends frames as they are.
type frameFormat struct{}

func (frameFormat) events(frames []drafts.Encoded) ([]byte, bool) {
	size := 0
	for _, f := range frames {
		size += len(f.JSON) + 48
	}
	out := make([]byte, 0, size)
	for _, f := range frames {
		out = append(append(out, "event: "...), f.Type...)
		if f.Type == draft.TypeDelta {
			out = strconv.AppendInt(append(out, "\nid: "...), int64(f.To), 10)
		}
		out = append(append(append(out, "\ndata: "...), f.JSON...), "\n\n"...)
	}
	return out, true
}

// cut adds nothing: a viewer knows from the last state that it must resume.
func (frameFormat) cut() []byte { return nil }
