package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func init() {
	register("commits/bare-jetstream", "the ceiling: only the two synced, compare-and-set writes of each, with no draftgate", bareCommits)
}

// bareCommits runs NATS in this process and reaches it without a socket, as
// draftgate does its own.
func bareCommits(b *bench) error {
	ns, err := server.NewServer(&server.Options{JetStream: true, StoreDir: b.dir, SyncAlways: true, DontListen: true, NoSigs: true})
	if err != nil {
		return err
	}
	ns.Start()
	defer ns.WaitForShutdown()
	defer ns.Shutdown()
	if !ns.ReadyForConnections(rig.Patience) {
		return errors.New("NATS did not become ready")
	}
	nc, err := nats.Connect("", nats.InProcessServer(ns))
	if err != nil {
		return err
	}
	defer nc.Close()
	js, err := jetstream.New(nc, jetstream.WithDefaultTimeout(rig.Patience))
	if err != nil {
		return err
	}
	ctx := context.Background()
	if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "LEDGER", Subjects: []string{"draftgate.>"}}); err != nil {
		return err
	}

	// These are about the sizes of a short generation's two records.
	opened, committed := make([]byte, 500), make([]byte, 1100)
	count, began := b.scaled(shortGenerations), time.Now()
	err = each(count, func(i int) error {
		id := fmt.Sprint("g", i)
		ack, err := js.Publish(ctx, rig.Subject("ledger", id), opened, jetstream.WithExpectLastSequenceForSubject(0, rig.Subject("*", id)))
		if err == nil {
			_, err = js.Publish(ctx, rig.Subject("committed", id), committed, jetstream.WithExpectLastSequenceForSubject(ack.Sequence, rig.Subject("*", id)))
		}
		return err
	})
	b.report(float64(count)/time.Since(began).Seconds(), commitRate)
	return err
}
