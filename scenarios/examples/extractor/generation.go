package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
)

type event map[string]any

// generation keeps its events until it is decided. It waits for no acknowledgement,
// which would only be provisional: next_seq says what has really arrived.
type generation struct {
	nc            *nats.Conn
	workspace, id string
	events        [][]byte
}

// view has the fields of a generation's view that matter here. An error, such as that
// of a generation whose open has not arrived, has none of them.
type view struct {
	State      string   `json:"state"`
	Reason     string   `json:"reason"`
	Violations []string `json:"violations"`
	NextSeq    int      `json:"next_seq"`
}

func (v view) decided() bool {
	return slices.Contains([]string{"committed", "executed", "cancelled", "incomplete", "failed", "expired"}, v.State)
}

func (v view) String() string {
	if v.Reason == "" {
		return v.State
	}
	return fmt.Sprintf("%s (%s) %q", v.State, v.Reason, v.Violations)
}

func (g *generation) subject(family string) string {
	return "draftgate." + family + "." + g.workspace + "." + g.id
}

func (g *generation) send(e event) {
	e["seq"] = len(g.events)
	data, _ := json.Marshal(e) // plain values always encode
	g.events = append(g.events, data)
	g.publish(len(g.events) - 1)
}

func (g *generation) publish(from int) {
	for _, data := range g.events[from:] {
		_ = g.nc.Publish(g.subject("in"), data) // what is lost is sent again
	}
}

// decision asks until the generation is decided. When next_seq stands still, it sends
// the events from there again; those that were only slow are dropped as repeats.
func (g *generation) decision(ctx context.Context) (view, error) {
	last := -1
	for pause := 20 * time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 2*time.Second) {
		time.Sleep(pause)
		var v view
		reply, err := g.nc.Request(g.subject("status"), nil, 5*time.Second)
		if err == nil {
			err = json.Unmarshal(reply.Data, &v)
		}
		switch {
		case err != nil:
			log.Printf("%s: waiting for draftgate: %v", g.id, err)
			continue
		case v.decided():
			return v, nil
		case v.NextSeq == last && v.NextSeq < len(g.events):
			log.Printf("%s: resending from %d", g.id, v.NextSeq)
			g.publish(v.NextSeq)
		}
		last = v.NextSeq
	}
	return view{}, ctx.Err()
}
