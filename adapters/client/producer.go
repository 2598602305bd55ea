package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// ErrDecided is returned by Producer.Send once the generation takes no more input,
// as after a cancel or a block. Stop the model, and call End for the view.
var ErrDecided = domain.Errorf(domain.CodeConflict, "the generation takes no more events")

// Producer feeds one generation. It numbers the events, sends them in the
// background, and keeps them until the generation is decided: whatever a restart
// of the server loses, it sends again. It is safe for concurrent use.
type Producer struct {
	// Opened is the generation as it was when the Producer was made.
	Opened

	c *Client
	// wake holds a token once lines has grown.
	wake chan struct{}
	// done is closed once view and err are set.
	done chan struct{}
	view generation.View
	err  error

	mu sync.Mutex
	// lines[i] is the event with seq i+1.
	lines [][]byte
	ended bool
	sum   hash.Hash
	// chars holds, for each buffer, a character that a delta left unfinished.
	chars map[event.Delta]*event.Joiner
}

// Produce opens a generation and returns its Producer. If id is empty, it picks one.
// The caller must call End, or end ctx, which leaves the generation open.
func (c *Client) Produce(ctx context.Context, id string, fields event.Open) (*Producer, error) {
	id = cmp.Or(id, uuid.Must(uuid.NewV7()).String())
	p := &Producer{
		c: c, wake: make(chan struct{}, 1), done: make(chan struct{}),
		sum: sha256.New(), chars: map[event.Delta]*event.Joiner{},
	}
	err := c.retry(ctx, func() (err error) {
		p.Opened, err = c.Open(ctx, id, fields)
		return err
	})
	if err != nil {
		return nil, err
	}
	// Its verdict would be taken for one on the events to come.
	if p.State.Decided() {
		return nil, domain.Errorf(domain.CodeConflict, "generation %s is %s already; an id is never used twice", id, p.State)
	}
	go func() {
		defer close(p.done)
		p.view, p.err = p.run(ctx)
	}()
	return p, nil
}

// Text sends a piece of the answer's text.
func (p *Producer) Text(text string) error { return p.Send(event.Delta{Text: text}) }

// Send queues a delta, and does not wait for the server. Its text may begin or end
// inside a character. The error is ErrDecided, why the delta is malformed, or why
// the Producer has given up.
func (p *Producer) Send(d event.Delta) error {
	select {
	case <-p.done:
		return cmp.Or(p.err, ErrDecided)
	default:
	}
	d.Item, d.Kind = cmp.Or(d.Item, event.DefaultItem), cmp.Or(d.Kind, event.Text)
	p.mu.Lock()
	defer p.mu.Unlock()
	buffer := event.Delta{Item: d.Item, Kind: d.Kind}
	if p.chars[buffer] == nil {
		p.chars[buffer] = new(event.Joiner)
	}
	d.Text = p.chars[buffer].Join(d.Text)
	p.sum.Write([]byte(d.Text))
	if err := d.Check(); err != nil {
		p.sum.Write([]byte{0xFF}) // spoils the checksum: an answer with a hole must not commit
		return domain.Errorf(domain.CodeMalformed, "%v", err)
	}
	return p.queue(event.Event{Type: event.TypeDelta, Delta: d})
}

// End sends the last event, with the checksum, and returns the decided view. Give
// it event.Completed only if the provider said that its answer is whole.
func (p *Producer) End(end event.End) (generation.View, error) {
	p.mu.Lock()
	for _, chars := range p.chars {
		p.sum.Write([]byte(chars.Tail())) // half a character was never sent
	}
	end.SHA256 = hex.EncodeToString(p.sum.Sum(nil))
	err := p.queue(event.Event{Type: event.TypeEnd, End: &end})
	p.mu.Unlock()
	if err != nil && !errors.Is(err, ErrDecided) {
		return generation.View{}, err
	}
	<-p.done
	return p.view, p.err
}

// queue needs mu.
func (p *Producer) queue(ev event.Event) error {
	if p.ended {
		return ErrDecided
	}
	ev.Seq = int64(len(p.lines) + 1)
	line, err := ev.MarshalJSON()
	if err != nil {
		return domain.Errorf(domain.CodeMalformed, "the event holds text that is not UTF-8, or usage that is not JSON")
	}
	p.lines, p.ended = append(p.lines, append(line, '\n')), ev.Type == event.TypeEnd
	select {
	case p.wake <- struct{}{}:
	default:
	}
	return nil
}

// from returns the lines from seq on, and whether the end has been queued.
func (p *Producer) from(seq int64) (lines [][]byte, ended bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lines[min(int(max(seq, 1))-1, len(p.lines)):], p.ended
}

// run posts from the server's next_seq until the generation is decided. It begins
// at 1 whatever the server has, so that other content there is found as a conflict.
func (p *Producer) run(ctx context.Context) (view generation.View, err error) {
	for next := int64(1); err == nil && !view.State.Decided(); next = view.NextSeq {
		if err := p.await(ctx, next); err != nil {
			return view, err
		}
		err = p.c.retry(ctx, func() (err error) {
			view, err = p.post(ctx, next)
			return err
		})
	}
	return view, err
}

// await returns once there is something to send from seq on, or to ask about.
func (p *Producer) await(ctx context.Context, seq int64) error {
	for {
		lines, ended := p.from(seq)
		if len(lines) > 0 {
			return nil
		} else if ended {
			return sleep(ctx, shortPause)
		}
		select {
		case <-p.wake:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// round is how long one request takes new events. Only its answer tells of a
// cancel, or of events that were lost.
const round = 500 * time.Millisecond

// post sends the events from seq on, and those that are queued within one round.
func (p *Producer) post(ctx context.Context, seq int64) (generation.View, error) {
	out, in := io.Pipe()
	open, closeRound := context.WithTimeout(ctx, round)
	var writer sync.WaitGroup
	writer.Go(func() {
		defer in.Close()
		for {
			lines, ended := p.from(seq)
			seq += int64(len(lines))
			if _, err := in.Write(bytes.Join(lines, nil)); err != nil || ended || p.await(open, seq) != nil || open.Err() != nil {
				return
			}
		}
	})
	defer writer.Wait()
	defer closeRound()
	defer out.Close()
	return p.c.postEvents(ctx, p.ID, out, map[string]string{"brief": "true"})
}
