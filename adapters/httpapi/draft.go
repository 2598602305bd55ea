package httpapi

import (
	"net/http"
	"strconv"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/projections/drafts"
)

// draft sends a draft as server-sent events, until its generation is decided.
func (a *API) draft(c *call) error {
	p := c.params()
	// A browser that reconnects keeps the URL, so its header is the newer cursor.
	if id := c.r.Header.Get("Last-Event-ID"); id != "" {
		p.Set("from", id)
	}
	from := p.cursor("from")
	if p.err != nil {
		return domain.Errorf(domain.CodeInvalid, "Last-Event-ID and from must be the id of an earlier event")
	}
	viewer, frames, err := a.Drafts.Watch(c.r.Context(), a.Engine, c.key, int(from))
	if err != nil {
		return err
	}
	header := c.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store, no-cache, no-transform")
	header.Set("X-Accel-Buffering", "no")

	heartbeat := time.NewTimer(a.Heartbeat)
	defer heartbeat.Stop()
	for data := asEvents(frames); c.write(data) == nil && viewer.More() != nil; {
		if http.NewResponseController(c.w).Flush() != nil {
			break
		}
		heartbeat.Reset(a.Heartbeat)
		select {
		case <-viewer.More():
			data = asEvents(viewer.Next())
		case <-heartbeat.C:
			data = []byte(": heartbeat\n\n")
		case <-c.r.Context().Done():
			return nil
		case <-a.Serving.Done():
			return nil // the viewer resumes from its cursor
		}
	}
	return nil
}

func asEvents(frames []drafts.Encoded) []byte {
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
	return out
}
