package main

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// The deltas workloads time 64 generations of 500 deltas, from the first delta until
// each one's viewer has seen its commit. Opening and connecting come before that.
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
			register("deltas/"+pace.name+"/"+route.name, "64 x 500 deltas, "+pace.about+", "+route.about, func(b *bench) error {
				return deltas(b, route.feed, pace.pause, route.natsViewer)
			})
		}
	}
}

// feed connects a producer, whose send takes each seq in turn, from 1 to the end's.
type feed func(b *bench, nc *rig.NATS, g *generation) (send func(seq int) error, err error)

func deltas(b *bench, connect feed, pause time.Duration, natsViewer bool) error {
	nc, err := b.serve("")
	if err != nil {
		return err
	}
	watch := b.server.Watch
	if natsViewer {
		frontend, err := b.server.Connect()
		if err != nil {
			return err
		}
		watch = frontend.Watch
	}
	count := b.scaled(500)
	all, senders := generations(clients, count), make([]func(int) error, clients)
	err = each(clients, func(i int) (err error) {
		g := all[i]
		if _, err = b.server.Call("POST", "/v1/generations", `{"id":"`+g.id+`"}`); err != nil {
			return err
		}
		if g.viewer, err = watch(g.id); err == nil {
			senders[i], err = connect(b, nc, g)
		}
		return err
	})
	if err != nil {
		return err
	}

	cpu, wall, err := b.timed(func() error {
		began := time.Now()
		return each(clients, func(i int) error {
			// Real producers do not keep step, so their deltas cannot share a wake-up.
			first := began.Add(pause * time.Duration(i) / clients)
			for seq := 1; seq <= count+1; seq++ {
				time.Sleep(time.Until(first.Add(pause * time.Duration(seq-1))))
				if err := senders[i](seq); err != nil {
					return err
				}
			}
			return all[i].viewed()
		})
	})
	if err != nil {
		return err
	}
	b.report(microsEach(cpu, clients*count), "µs CPU/delta")
	b.report(float64(clients*count)/wall.Seconds(), "deltas/s")
	return each(clients, func(i int) error { return all[i].result(b.server, "GET", "", "") })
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
	var chunks []string
	for _, event := range g.events[1:] {
		chunks = append(chunks, rig.Lines(event))
	}
	return upload(b, g.path()+"/events", chunks)
}

// chatChunk has the fields that OpenAI sends around each delta.
const chatChunk = `data: {"id":"chatcmpl-0123456789abcdefghijklmnopqrs","object":"chat.completion.chunk","created":1800000000,"model":"bench-model",` +
	`"service_tier":"default","system_fingerprint":"fp_0123456789","choices":[{"index":0,"delta":{"content":%s},"logprobs":null,"finish_reason":null}]}` + "\n\n"

func overStream(b *bench, _ *rig.NATS, g *generation) (func(int) error, error) {
	var chunks []string
	for _, piece := range g.pieces {
		chunks = append(chunks, fmt.Sprintf(chatChunk, rig.Quote(piece)))
	}
	return upload(b, g.path()+"/stream?dialect=openai-chat", append(chunks, rig.ChatEnd))
}

func upload(b *bench, path string, chunks []string) (func(int) error, error) {
	body, err := b.server.Upload(path)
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
