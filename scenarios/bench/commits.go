package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// A short generation is an open, five deltas and an end, sent in one piece.
const shortGenerations, shortDeltas = 10_000, 5

func init() {
	register("commits/http", "10,000 short generations, one POST each, 64 at a time", func(b *bench) error {
		return commits(b, func(_ *rig.NATS, all []*generation) error {
			return each(len(all), func(i int) error { return all[i].result(b.server, "POST", "/events", rig.Lines(all[i].events...)) })
		})
	})
	register("commits/nats", "10,000 short generations, one message each, until a consumer has every record", natsCommits)
}

func natsCommits(b *bench) error {
	return commits(b, func(nc *rig.NATS, all []*generation) error {
		consumed := make(chan error, 1)
		go func() { consumed <- consume(nc, all) }()
		err := each(len(all), func(i int) error { return nc.Produce(all[i].id, all[i].events...) })
		return errors.Join(err, <-consumed)
	})
}

func commits(b *bench, commit func(*rig.NATS, []*generation) error) error {
	nc, err := b.serve("")
	if err != nil {
		return err
	}
	all := generations(b.scaled(shortGenerations), shortDeltas)
	cpu, wall, err := b.timed(func() error {
		if err := commit(nc, all); err != nil {
			return err
		}
		return b.projected()
	})
	b.report(float64(len(all))/wall.Seconds(), commitRate)
	b.report(microsEach(cpu, len(all)), "µs CPU/commit")
	return err
}

// consume returns once it has had the right record of each generation.
func consume(nc *rig.NATS, all []*generation) error {
	due := map[string]*generation{}
	for _, g := range all {
		due[g.id] = g
	}
	consumer, err := nc.JS.OrderedConsumer(context.Background(), "DRAFTGATE_LEDGER", jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{rig.Subject("committed", "*")},
	})
	if err != nil {
		return err
	}
	records, err := consumer.Messages()
	if err != nil {
		return err
	}
	defer records.Stop()
	for len(due) > 0 {
		m, err := records.Next(jetstream.NextMaxWait(rig.Patience))
		if err != nil {
			return fmt.Errorf("%d records have not come: %w", len(due), err)
		}
		record := gjson.ParseBytes(m.Data())
		g := due[record.Get("generation").Str]
		if g == nil {
			return fmt.Errorf("a record came that was not due: %s", record)
		}
		if err := g.check("the record", record.Get("type").Str, record.Get("result.text").Str); err != nil {
			return err
		}
		delete(due, g.id)
	}
	return nil
}
