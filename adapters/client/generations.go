package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// Opened is a generation as Open found or made it.
type Opened struct {
	generation.View
	// ViewToken lets a frontend watch and cancel this generation, and nothing else.
	ViewToken string `json:"view_token"`
	// Created is false if the generation had been opened before.
	Created bool `json:"-"`
}

// Open begins a generation. If id is empty, the server picks one. Opening an id
// again with the same fields is harmless; with others, the code is CodeConflict.
func (c *Client) Open(ctx context.Context, id string, fields event.Open) (opened Opened, err error) {
	r := post("v1", "generations")
	r.json = struct {
		ID string `json:"id,omitzero"`
		event.Open
	}{id, fields}
	resp, err := c.send(ctx, r)
	if err != nil {
		return opened, err
	}
	defer resp.Body.Close()
	opened.Created = resp.StatusCode == http.StatusCreated
	return opened, c.decode(ctx, resp, &opened)
}

// PostEvents sends events, one a line, each taking effect as it is read. It returns
// the view after them, which is decided if they completed the generation. After a
// malformed line the generation stays open.
func (c *Client) PostEvents(ctx context.Context, id string, lines io.Reader) (generation.View, error) {
	return c.postEvents(ctx, id, lines, nil)
}

func (c *Client) postEvents(ctx context.Context, id string, lines io.Reader, query map[string]string) (generation.View, error) {
	r := post("v1", "generations", id, "events")
	r.query = query
	r.header = http.Header{"Content-Type": {"application/x-ndjson"}}
	return c.upload(ctx, r, lines)
}

// PostStream sends a provider's raw response body as it is read, and returns the
// decided view. If reading body fails, the server sees a broken connection and
// not a clean end.
func (c *Client) PostStream(ctx context.Context, id string, name dialect.Name, body io.Reader) (generation.View, error) {
	r := post("v1", "generations", id, "stream")
	r.query = map[string]string{"dialect": string(name)}
	view, err := c.upload(ctx, r, body)
	if errors.Is(err, ErrUnreachable) {
		// After a cancel, a block or a limit the server stops reading, and its answer
		// can be lost with the connection.
		if now, err := c.View(ctx, id); err == nil && slices.Contains(stoppedByServer, now.State) {
			return now, nil
		}
	}
	return view, err
}

var stoppedByServer = []generation.Phase{generation.Cancelled, generation.Failed, generation.Expired}

// upload puts a pipe between body and net/http, which would not return while a
// Read of body is blocked, even once ctx has ended.
func (c *Client) upload(ctx context.Context, r request, body io.Reader) (generation.View, error) {
	out, in := io.Pipe()
	defer out.Close()
	defer context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.Copy(in, body)
		in.CloseWithError(err)
	}()
	r.stream = out
	return call[generation.View](ctx, c, r)
}

// View returns a generation as it stands.
func (c *Client) View(ctx context.Context, id string) (generation.View, error) {
	return call[generation.View](ctx, c, get("v1", "generations", id))
}

// longPoll is how long the server is asked to hold one request.
const longPoll = "25s"

// Wait returns a generation once it is decided, also across a restart of the
// server. Give ctx a deadline to wait for less.
func (c *Client) Wait(ctx context.Context, id string) (view generation.View, err error) {
	r := get("v1", "generations", id)
	r.query = map[string]string{"wait": longPoll}
	for err == nil && !view.State.Decided() {
		view, err = insist[generation.View](ctx, c, r)
	}
	return view, err
}

// Cancel stops a generation unless it is decided first. The view shows who won.
func (c *Client) Cancel(ctx context.Context, id string) (generation.View, error) {
	return call[generation.View](ctx, c, post("v1", "generations", id, "cancel"))
}

// History returns every state that a generation has passed through, in order.
func (c *Client) History(ctx context.Context, id string) ([]generation.Transition, error) {
	history, err := call[struct {
		Transitions []generation.Transition `json:"transitions"`
	}](ctx, c, get("v1", "generations", id, "history"))
	return history.Transitions, err
}

// Filter selects generations. Its zero fields select all.
type Filter struct {
	State                         generation.Phase
	Session, Principal, Operation string
	// Since (inclusive) and Until (exclusive) bound the time of opening.
	Since, Until time.Time
	// PageSize is how many generations one request fetches. The default is 100.
	PageSize int
}

// List yields generations without their drafts, newest first, and fetches pages as
// they are needed. An error is the last thing yielded.
func (c *Client) List(ctx context.Context, f Filter) iter.Seq2[generation.View, error] {
	r := get("v1", "generations")
	r.query = map[string]string{
		"state": string(f.State), "session": f.Session, "principal": f.Principal, "operation": f.Operation,
		"since": moment(f.Since), "until": moment(f.Until), "limit": pageSize(f.PageSize),
	}
	return pages[generation.View](ctx, c, r, "generations")
}
