//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// patience bounds all the attempts at one step.
const patience = 4 * time.Minute

// client plays one story. Each of its requests goes to any node.
type client struct {
	*run
	path string
	// balanced keeps it away from a node that is down, as a load balancer would. The
	// others wait on such a node, and would alone begin little during a fault.
	balanced bool

	// timeouts counts the requests that it has given up.
	timeouts atomic.Int64

	mu    sync.Mutex
	story *Story
}

// attempt bounds one request. It soon leaves a silent node, yet learns to wait for a
// slow machine.
func (c *client) attempt() (context.Context, func()) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(3+c.timeouts.Load())*time.Second)
	return ctx, func() {
		if ctx.Err() != nil {
			c.timeouts.Add(1)
		}
		cancel()
	}
}

// play has the nth story of a worker. Two in a row share an operation, as a retry does.
func (x *run) play(r *rand.Rand, worker, n int) *Story {
	a := newAnswer(r)
	s := &Story{ID: fmt.Sprintf("w%d-%d", worker, n), Began: time.Now(), Text: a.text(), Way: []string{overHTTP, overNATS, overStream, overStream}[r.IntN(4)]}
	if cut := cuts[r.IntN(len(cuts))]; s.Way == overStream && r.IntN(2) == 0 {
		s.Cut = cut
	} else if s.Way != overStream && r.IntN(8) == 0 {
		s.Cut = beforeTerminal
	}
	if r.IntN(2) == 0 || s.Cut == afterArguments {
		s.Operation, s.Arguments = fmt.Sprintf("pay-%d-%d", worker, n/2), fmt.Sprintf(`{"amount":%d}`, n/2)
		a.arguments = s.Arguments
	}
	cancels, cancelAfter, sending := r.IntN(5) == 0, time.Duration(r.IntN(300))*time.Millisecond, rand.New(rand.NewPCG(r.Uint64(), 0))
	s.Cancelled = cancels || s.Cut != "" && s.Way != overStream

	c := &client{run: x, path: "/v1/generations/" + s.ID, story: s, balanced: worker%2 == 0}
	c.insist("open", func() error {
		_, err := c.call("POST", "/v1/generations", fmt.Sprintf(`{"id":%q,"operation":%q}`, s.ID, s.Operation))
		return err
	})
	var others sync.WaitGroup
	others.Go(func() { c.watch("SSE", c.overSSE) })
	others.Go(func() { c.watch("NATS", c.overNATS) })
	if cancels {
		others.Go(func() {
			time.Sleep(cancelAfter)
			c.cancel()
		})
	}
	if s.Way == overStream {
		c.sendStream(sending, a)
	} else {
		c.sendEvents(sending, a)
	}
	c.settle()
	others.Wait()
	c.watch("SSE, afterwards", c.overSSE)
	s.Ended = time.Now()
	return s
}

// node is not seeded, since the number of attempts is not.
func (c *client) node() *bed.Node {
	nodes := c.bed.Nodes
	i := rand.IntN(len(nodes))
	if c.balanced && nodes[i] == c.down.Load() {
		i++
	}
	return nodes[i%len(nodes)]
}

func (c *client) note(change func(*Story)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(c.story)
}

func (c *client) told() (told bool) {
	c.note(func(s *Story) { told = len(s.Told) > 0 })
	return told
}

// insist tries until a step succeeds.
func (c *client) insist(step string, try func() error) {
	err := try()
	for deadline := time.Now().Add(patience); err != nil && time.Now().Before(deadline) && c.t.Context().Err() == nil; err = try() {
		time.Sleep(50 * time.Millisecond)
	}
	if err != nil {
		c.note(func(s *Story) { s.Stuck = append(s.Stuck, fmt.Sprintf("%s: %v", step, err)) })
	}
}

// call makes one request, and records what its answer says of the generation.
func (c *client) call(method, path, body string) (rig.Reply, error) {
	ctx, cancel := c.attempt()
	defer cancel()
	told := c.told()
	reply, err := c.node().Do(ctx, method, path, strings.NewReader(body))
	if err != nil {
		return reply, err
	}
	if c.hear(reply, told); !reply.OK() {
		err = errors.New(reply.String())
	}
	return reply, err
}

// hear takes an answer, and whether a decision had been told before its request.
func (c *client) hear(reply rig.Reply, told bool) {
	c.note(func(s *Story) {
		isView, state := reply.Get("id").Str == s.ID, reply.Get("state").Str
		if isView && rig.Decided(state) {
			s.Told = append(s.Told, decisionIn(state, gjson.Parse(reply.Body)))
		} else if told && (isView || reply.Status == http.StatusNotFound) {
			s.Stale = append(s.Stale, reply.String())
		}
	})
}

func (c *client) cancel() {
	c.insist("cancel", func() error {
		_, err := c.call("POST", c.path+"/cancel", "")
		return err
	})
}

// sendEvents repeats and reorders events, and resends from next_seq until they are decided.
func (c *client) sendEvents(r *rand.Rand, a answer) {
	events, next := a.events(), 1
	if c.story.Cut != "" {
		events = events[:len(events)-1]
		defer c.cancel()
	}
	c.insist("send", func() error {
		due := slices.Concat(events[next:], []string{events[1+r.IntN(len(events)-1)]})
		if r.IntN(2) == 0 {
			r.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
		}
		for batch := range slices.Chunk(due, 1+r.IntN(4)) {
			time.Sleep(time.Duration(r.IntN(40)) * time.Millisecond)
			if c.submit(rig.Lines(batch...)) != nil {
				break
			}
		}
		view, err := c.call("GET", c.path, "")
		if err != nil || c.told() {
			return err
		}
		if next = int(view.Get("next_seq").Int()); next == len(events) && c.story.Cut != "" {
			return nil
		}
		return fmt.Errorf("undecided: %v", view)
	})
}

func (c *client) submit(lines string) (err error) {
	if c.story.Way == overHTTP {
		_, err = c.call("POST", c.path+"/events", lines)
		return err
	}
	ctx, cancel := c.attempt()
	defer cancel()
	_, err = c.producer.JS.Publish(ctx, rig.Subject("in", c.story.ID), []byte(lines))
	return err
}

// sendStream has one go, as a provider's stream cannot be read twice. A cut one ends
// cleanly or with a dropped connection.
func (c *client) sendStream(r *rand.Rand, a answer) {
	if u, err := c.node().Upload(c.path + "/stream?dialect=openai-chat"); err == nil {
		for piece := range slices.Chunk([]byte(a.stream(r, c.story.Cut)), 40+r.IntN(200)) {
			time.Sleep(time.Duration(r.IntN(40)) * time.Millisecond)
			_ = u.Write(string(piece)) // the reply tells
		}
		if c.story.Cut != "" && r.IntN(2) == 0 {
			u.Break()
		} else if reply, err := u.Finish(); err == nil {
			c.hear(reply, false)
		}
	}
	// A stream that never reached a node leaves its generation open.
	if _, _ = c.call("GET", c.path+"?wait=1s", ""); !c.told() {
		c.note(func(s *Story) { s.Cancelled = true })
		c.cancel()
	}
}

// settle approves what waits for that, twice at once, until every action has settled.
func (c *client) settle() {
	c.insist("settle", func() error {
		view, err := c.call("GET", c.path, "")
		if err != nil {
			return err
		}
		switch a := view.Get("actions.0"); a.Get("state").Str {
		case "awaiting_approval":
			var clicks sync.WaitGroup
			for range 2 {
				clicks.Go(func() {
					if _, err := c.call("POST", "/v1/actions/"+a.Get("id").Str+"/approve", a.Get("{digest}").Raw); err == nil {
						c.note(func(s *Story) { s.Approved = append(s.Approved, a.Get("id").Str) })
					}
				})
			}
			clicks.Wait()
		case "ready", "dispatched", "unknown":
		default:
			if c.told() {
				return nil
			}
		}
		return fmt.Errorf("unsettled: %v", view)
	})
}

func (c *client) overSSE(seen rig.Seen) (*rig.Viewer, error) {
	return c.node().WatchPath(c.path+"/draft", seen)
}

func (c *client) overNATS(seen rig.Seen) (*rig.Viewer, error) {
	return c.viewer.WatchFrom(c.story.ID, seen)
}

// watch follows the draft up to the decision, and resumes whenever it is cut off.
func (c *client) watch(over string, connect func(rig.Seen) (*rig.Viewer, error)) {
	var seen rig.Seen
	var fault string
	c.insist("watch over "+over, func() error {
		seen.Closed = false
		v, err := connect(seen)
		if err != nil {
			return err
		}
		defer v.Drop()
		seen, err = v.Wait(func(s rig.Seen) bool { return s.Closed || rig.Decided(s.State) })
		if err != nil && !strings.HasPrefix(err.Error(), "the viewer got no further") {
			fault = err.Error()
		} else if !rig.Decided(seen.State) {
			return fmt.Errorf("it is %s at cursor %d", seen.State, seen.Cursor)
		}
		return nil
	})
	c.note(func(s *Story) { s.Viewers = append(s.Viewers, Viewer{over, seen.State, seen.Text, seen.Cursor, fault}) })
}
