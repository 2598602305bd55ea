package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/adapters/sse"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/generation"
)

// Update is one frame of a draft, and the draft with that frame applied.
type Update struct {
	Frame draft.Frame
	Draft draft.Draft
}

// Decided reports whether the frame says that the generation is decided.
func (u Update) Decided() bool {
	return u.Frame.Status != nil && generation.Phase(u.Frame.State).Decided()
}

// Watch yields a draft from its start until nothing more can happen to it. After a
// drop or a silence it resumes from its cursor, so each delta either continues the
// one before it or, if From is 0, replaces the draft. An error is the last thing
// yielded; a server that cannot be reached at the start is one at once.
func (c *Client) Watch(ctx context.Context, id string) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		w := watcher{c: c, id: id, yield: yield}
		err := w.follow(ctx)
		for err == nil && !w.over {
			if err = sleep(ctx, shortPause); err == nil {
				err = c.retry(ctx, func() error { return w.follow(ctx) })
			}
		}
		if err != nil {
			yield(Update{}, err)
		}
	}
}

type watcher struct {
	c     *Client
	id    string
	yield func(Update, error) bool

	draft  draft.Draft
	status draft.Status
	// from is the cursor at which the next connection begins.
	from int
	over bool
}

// maxFrame is far above what the server cuts a frame to.
const maxFrame = 8 << 20

var errSilent = errors.New("the connection was silent for too long")

// follow reads one connection. Once that has been made, its loss is no error.
func (w *watcher) follow(ctx context.Context) error {
	connection, drop := context.WithCancelCause(ctx)
	defer drop(nil)
	silence := time.AfterFunc(w.c.Silence, func() { drop(errSilent) })
	defer silence.Stop()

	r := get("v1", "generations", w.id, "draft")
	r.header = http.Header{"Last-Event-Id": {strconv.Itoa(w.from)}}
	resp, err := w.c.send(connection, r)
	if err != nil && connection.Err() != nil {
		return w.c.unreachable(ctx, errSilent)
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		return w.c.foreign(resp)
	}
	events := sse.NewReader(timedReader{resp.Body, silence, w.c.Silence}, maxFrame)
	for !w.over {
		e, err := events.Next()
		if err != nil || e.Unclosed {
			w.over = errors.Is(err, io.EOF) && action.Final(w.status)
			break
		}
		var f draft.Frame
		if json.Unmarshal(e.Data, &f) != nil {
			return w.c.foreign(resp)
		}
		if !w.take(f) {
			w.from = 0 // the server's draft is not the one that we have
			break
		}
	}
	return nil
}

// take passes on a frame unless it is old, and reports whether it fitted the draft.
func (w *watcher) take(f draft.Frame) bool {
	before := w.draft.Cursor()
	if !w.draft.Apply(f) {
		return false
	}
	w.from = w.draft.Cursor()
	old := f.Delta != nil && f.From != 0 && f.From != before
	if f.Status != nil {
		old, w.status = w.status.Same(*f.Status) && w.status.Cursor == f.Cursor, *f.Status
	}
	w.over = !old && !w.yield(Update{f, w.draft}, nil)
	return true
}

// timedReader runs a timer only while it waits, so a slow caller is no silence.
type timedReader struct {
	body  io.Reader
	timer *time.Timer
	limit time.Duration
}

func (r timedReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.limit)
	defer r.timer.Stop()
	return r.body.Read(p)
}
