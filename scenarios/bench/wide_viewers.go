package main

import (
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// watcher connects, and returns what follows a draft on that connection.
type watcher func(w *wide) (watch func(id string) (*rig.Viewer, error), err error)

func init() {
	for _, v := range []struct {
		name    string
		connect watcher
	}{
		{"sse", func(w *wide) (func(string) (*rig.Viewer, error), error) { return w.server.Watch, nil }},
		{"websocket", func(w *wide) (func(string) (*rig.Viewer, error), error) {
			// The server is reached by its HTTP port, as from a browser.
			front := &rig.Server{NATSURL: strings.Replace(w.server.URL, "http", "ws", 1), Token: w.server.Token}
			nc, err := front.Connect(nats.ProxyPath("/nats"), nats.NoReconnect())
			if err != nil {
				return nil, err
			}
			return nc.Watch, nil
		}},
	} {
		registerWide(line{"watched/" + v.name, "deltas that a viewer follows", "delta", 300, func(w *wide, n int) (trial, error) {
			return w.watched(v.connect, 1, n, false)
		}})
		registerWide(line{"catch-up/" + v.name, "deltas that a late viewer has missed", "delta", 300, func(w *wide, n int) (trial, error) {
			return w.watched(v.connect, 1, n, true)
		}})
		registerWide(line{"audience/" + v.name, "viewers who follow 300 deltas", "viewer", 3, func(w *wide, n int) (trial, error) {
			return w.watched(v.connect, n, w.scaled(300), false)
		}})
	}
}

// watched is a generation with viewers. If they are late, only they are timed, and
// the producer has sent all but the end.
func (w *wide) watched(connect watcher, viewers, deltas int, late bool) (trial, error) {
	pieces := mixed(deltas)
	g := &generation{id: w.fresh(), text: strings.Join(pieces, ""), events: rig.Answer("{}", pieces...)}
	post := func(events ...string) error {
		// Each POST is a frame at least, as a slow producer would cause them.
		for some := range slices.Chunk(events, 100) {
			if _, err := w.server.Call("POST", g.path()+"/events?brief=true", rig.Lines(some...)); err != nil {
				return err
			}
		}
		return nil
	}
	before := 1
	if late {
		before += deltas
	}
	if err := post(g.events[:before]...); err != nil {
		return trial{}, err
	}
	watches, all := make([]func(string) (*rig.Viewer, error), viewers), make([]generation, viewers)
	for i := range watches {
		var err error
		if watches[i], err = connect(w); err != nil {
			return trial{}, err
		}
	}
	finish := func() error {
		if err := post(g.events[before:]...); err != nil {
			return err
		}
		return each(viewers, func(i int) error { return all[i].viewed() })
	}
	join := func() error {
		return each(viewers, func(i int) (err error) {
			all[i] = *g
			if all[i].viewer, err = watches[i](g.id); err == nil {
				// The guard may hold the last word back.
				_, err = all[i].viewer.Wait(func(s rig.Seen) bool { return !late || len(s.Text) > len(g.text)-100 })
			}
			return err
		})
	}
	if late {
		return trial{join, finish}, nil
	}
	return trial{act: func() error {
		if err := join(); err != nil {
			return err
		}
		return finish()
	}}, nil
}
