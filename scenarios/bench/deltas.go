package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// The deltas workloads time 64 generations of 500 deltas, from the first delta until
// each one's viewer has seen its commit. A warm-up, opening and connecting come
// before that.
func init() {
	for _, pace := range []struct {
		name, about string
		pause       time.Duration
	}{{"burst", "at once", 0}, {"paced", "50 a second each", 20 * time.Millisecond}} {
		for _, route := range []struct {
			name, about string
			feed        feed
			natsViewer  bool
		}{
			{"nats-nats", "one a NATS message, NATS viewer", overNATS, true},
			{"nats-sse", "one a NATS message, SSE viewer", overNATS, false},
			{"events-sse", "one a chunk of a POST to /events, SSE viewer", overEvents, false},
			{"stream-sse", "one a chunk of a POST to /stream, SSE viewer", overStream, false},
		} {
			register("deltas/"+pace.name+"/"+route.name, "64 x 500 deltas, "+pace.about+", "+route.about,
				deltas(ownTransport(route.feed, route.natsViewer), 500, pace.pause))
		}
	}
}

// feed connects a producer, whose send takes each seq in turn, from 1 to the end's.
type feed func(b *bench, nc *rig.NATS, g *generation) (send func(seq int) error, err error)

// transport is a running service that takes a producer's deltas to a viewer.
type transport struct {
	pids []int
	open func(*generation) (channel, error)
	// stored, if set, checks what it has kept.
	stored func(*generation) error
}

// channel is a generation that has its producer and its viewer.
type channel struct {
	send func(seq int) error
	// viewed waits until the viewer has the end, and checks its text.
	viewed func() error
}

func ownTransport(connect feed, natsViewer bool) func(*bench) (transport, error) {
	return func(b *bench) (transport, error) {
		nc, err := b.serve("")
		if err != nil {
			return transport{}, err
		}
		watch := b.server.Watch
		if natsViewer {
			frontend, err := b.server.Connect()
			if err != nil {
				return transport{}, err
			}
			watch = frontend.Watch
		}
		open := func(g *generation) (c channel, err error) {
			if _, err = b.server.Call("POST", "/v1/generations", `{"id":"`+g.id+`"}`); err != nil {
				return c, err
			}
			if g.viewer, err = watch(g.id); err == nil {
				c.send, err = connect(b, nc, g)
			}
			c.viewed = g.viewed
			return c, err
		}
		return transport{[]int{b.server.PID()}, open, func(g *generation) error { return g.result(b.server, "GET", "", "") }}, nil
	}
}

// A burst of this size comes first, so that no runtime is timed while it is cold.
const warmStreams, warmDeltas = 16, 250

func deltas(start func(*bench) (transport, error), count int, pause time.Duration) func(*bench) error {
	return func(b *bench) error {
		t, err := start(b)
		if err != nil {
			return err
		}
		warm := generations(b.scaled(warmStreams), b.scaled(warmDeltas))
		for _, g := range warm {
			g.id += "-warm"
		}
		if _, _, err := t.carry(warm, 0); err != nil {
			return err
		}
		count := b.scaled(count)
		cpu, wall, err := t.carry(generations(clients, count), pause)
		b.report(microsEach(cpu, clients*count), cpuPerDelta)
		b.report(float64(clients*count)/wall.Seconds(), "deltas/s")
		return err
	}
}

func (t transport) carry(all []*generation, pause time.Duration) (cpu, wall time.Duration, err error) {
	channels := make([]channel, len(all))
	err = each(len(all), func(i int) (err error) {
		channels[i], err = t.open(all[i])
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	cpu, wall, err = timed(t.pids, func() error {
		began := time.Now()
		return each(len(all), func(i int) error {
			// Real producers do not keep step, so their deltas cannot share a wake-up.
			first := began.Add(pause * time.Duration(i) / clients)
			for seq := 1; seq < len(all[i].events); seq++ {
				time.Sleep(time.Until(first.Add(pause * time.Duration(seq-1))))
				if err := channels[i].send(seq); err != nil {
					return err
				}
			}
			return channels[i].viewed()
		})
	})
	if err == nil && t.stored != nil {
		err = each(len(all), func(i int) error { return t.stored(all[i]) })
	}
	return cpu, wall, err
}

func overNATS(_ *bench, nc *rig.NATS, g *generation) (func(int) error, error) {
	subject, acks := rig.Subject("in", g.id), make([]jetstream.PubAckFuture, 0, len(g.events))
	return func(seq int) error {
		ack, err := nc.JS.PublishAsync(subject, []byte(g.events[seq]), jetstream.WithStallWait(rig.Patience))
		if acks = append(acks, ack); err != nil || seq < len(g.events)-1 {
			return err
		}
		return acknowledged(acks)
	}, nil
}

func overNATSInBatches(_ *bench, nc *rig.NATS, g *generation) (func(int) error, error) {
	return batched(g, func(batch []string) error {
		if len(batch) == 0 {
			return nil
		}
		return nc.Produce(g.id, batch...)
	}), nil
}

// batched sends as the client of Durable Streams does: one write is under way at a time,
// and the next has all that came meanwhile. The last one is empty.
func batched(g *generation, write func(batch []string) error) (send func(seq int) error) {
	events, written := make(chan string, len(g.events)), make(chan error, 1)
	go func() {
		var err error
		for first := range events {
			batch := []string{first}
			for range len(events) {
				batch = append(batch, <-events)
			}
			err = cmp.Or(err, write(batch))
		}
		written <- cmp.Or(err, write(nil))
	}()
	return func(seq int) error {
		if events <- g.events[seq]; seq < len(g.events)-1 {
			return nil
		}
		close(events)
		return <-written
	}
}

func acknowledged(acks []jetstream.PubAckFuture) error {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return err
		case <-ctx.Done():
			return fmt.Errorf("an event was not acknowledged: %w", ctx.Err())
		}
	}
	return nil
}

func overEvents(b *bench, _ *rig.NATS, g *generation) (func(int) error, error) {
	return upload(b.server, g.path()+"/events", g.lines())
}

// chatChunk has the fields that OpenAI sends around each delta.
const chatChunk = `data: {"id":"chatcmpl-0123456789abcdefghijklmnopqrs","object":"chat.completion.chunk","created":1800000000,"model":"bench-model",` +
	`"service_tier":"default","system_fingerprint":"fp_0123456789","choices":[{"index":0,"delta":{"content":%s},"logprobs":null,"finish_reason":null}]}` + "\n\n"

func overStream(b *bench, _ *rig.NATS, g *generation) (func(int) error, error) {
	var chunks []string
	for _, piece := range g.pieces {
		chunks = append(chunks, fmt.Sprintf(chatChunk, rig.Quote(piece)))
	}
	return upload(b.server, g.path()+"/stream?dialect=openai-chat", append(chunks, rig.ChatEnd))
}

func upload(s *rig.Server, path string, chunks []string) (func(int) error, error) {
	body, err := s.Upload(path)
	return func(seq int) error {
		if err := body.Write(chunks[seq-1]); err != nil || seq < len(chunks) {
			return err
		}
		reply, err := body.Finish()
		if err == nil && !reply.OK() {
			err = fmt.Errorf("POST %s: %v", path, reply)
		}
		return err
	}, err
}
